"""A named departure from a reference: someone's fault, or simply another convention."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from neonbook.operators.checks import one_of

# Positions in an output, as one index array for each axis.
Index = tuple[np.ndarray, ...]

KERNEL_FLIPS: dict[str, tuple[str, Callable[[np.ndarray], np.ndarray]]] = {
    "flipped": ("a flipped kernel: convolution rather than correlation", lambda k: k[::-1, ::-1]),
    "flipped_rows": ("a kernel flipped top to bottom", lambda k: k[::-1]),
    "flipped_columns": ("a kernel flipped left to right", lambda k: k[:, ::-1]),
    "transposed": ("a transposed kernel", lambda k: k.swapaxes(0, 1)),
}


@dataclass(frozen=True, eq=False)
class Variant:
    """One change to a recipe, the plain record of everything that a reference computes with."""

    name: str
    step: str  # what it changes; two variants of one step exclude each other
    description: str
    changes: Callable[[Any], dict[str, Any]]  # a recipe -> the fields to replace in it
    options: Mapping[str, Any] = field(default_factory=dict)  # the operator's own way to do it
    fitted: bool = False  # its numbers were read off the output that it is to explain

    def __repr__(self) -> str:
        return f"<Variant {self.name}: {self.description}>"


Variants = tuple[Variant, ...]
Runner = Callable[[Variants], np.ndarray]


def setting(**fields: Any) -> Callable[[Any], dict[str, Any]]:
    """Give the `changes` of a variant that sets fields, whatever they were."""
    return lambda _: fields


def apply(recipe: Any, variants: Iterable[Variant]) -> Any:
    """Return the recipe, a named tuple, with each variant's changes made in turn."""
    for variant in variants:
        recipe = recipe._replace(**variant.changes(recipe))
    return recipe


def distinct(recipe: Any, variants: Iterable[Variant]) -> list[Variant]:
    """Leave out each variant that changes nothing, or does just what an earlier one does."""
    kept, recipes = [], [recipe]
    for variant in variants:
        changed = apply(recipe, [variant])
        if not any(all(map(_same, changed, other)) for other in recipes):
            kept.append(variant)
            recipes.append(changed)
    return kept


def _same(a: Any, b: Any) -> bool:
    return a is b or np.array_equal(a, b)


def choose(variants: list[Variant], names: Iterable[str]) -> Variants:
    """Pick variants by name, in the order in which they must be applied."""
    known = [variant.name for variant in variants]
    wanted = {one_of("variant", name, known) for name in names}
    return tuple(variant for variant in variants if variant.name in wanted)

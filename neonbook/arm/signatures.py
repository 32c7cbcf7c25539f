"""C function signatures, read from the compiler's debugging information."""

from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from elftools.dwarf.die import DIE

# DWARF's base-type encodings, as NumPy's kinds.
_KINDS = {2: "b", 4: "f", 5: "i", 6: "i", 7: "u", 8: "u"}
_ALIASES = {f"DW_TAG_{tag}" for tag in ["typedef", "volatile_type", "restrict_type", "const_type"]}


@dataclass(frozen=True)
class CType:
    """A C type, as far as a call from Python needs to know it."""

    text: str
    kind: Literal["void", "number", "vector", "pointer", "struct", "other"]
    dtype: np.dtype[Any] | None = None  # of a number, or of a vector's lanes
    shape: tuple[int, ...] = ()  # (lanes,) for a vector, (registers, lanes) for an xN type
    target: "CType | None" = None  # what a pointer points to
    const: bool = False


@dataclass(frozen=True)
class Signature:
    """A function's name, its parameters in order, and its result."""

    name: str
    parameters: dict[str, CType]
    result: CType

    def __str__(self) -> str:
        parameters = ", ".join(declare(kind, name) for name, kind in self.parameters.items())
        return f"{declare(self.result, self.name)}({parameters or 'void'})"


def declare(ctype: CType, name: str) -> str:
    """Spell `name` with its type, as in "const float *x"."""
    return f"{ctype.text}{'' if ctype.text.endswith('*') else ' '}{name}"


def read_signatures(unit: DIE) -> list[Signature]:
    """The functions of a compilation unit that are not static, in the source's order."""
    functions = [
        entry
        for entry in unit.iter_children()
        if entry.tag == "DW_TAG_subprogram"
        and "DW_AT_external" in entry.attributes
        and "DW_AT_declaration" not in entry.attributes
    ]
    functions.sort(key=lambda entry: _attribute(entry, "decl_line", 0))
    return [Signature(_name(entry), _parameters(entry), _type_of(entry)) for entry in functions]


def _parameters(function: DIE) -> dict[str, CType]:
    parameters: dict[str, CType] = {}
    for entry in function.iter_children():
        if entry.tag == "DW_TAG_formal_parameter":
            parameters[_name(entry) or f"argument{len(parameters)}"] = _type_of(entry)
        elif entry.tag == "DW_TAG_unspecified_parameters":
            parameters["..."] = CType("", "other")
    return parameters


def _attribute(entry: DIE, name: str, default: Any = None) -> Any:
    found = entry.attributes.get(f"DW_AT_{name}")
    return default if found is None else found.value


def _name(entry: DIE) -> str:
    return _attribute(entry, "name", b"").decode()


def _type_of(owner: DIE) -> CType:
    if "DW_AT_type" not in owner.attributes:
        return CType("void", "void")
    entry = owner.get_DIE_from_attribute("DW_AT_type")
    name, size = _name(entry), _attribute(entry, "byte_size", 0)
    if entry.tag in _ALIASES:
        inner = _type_of(entry)
        if entry.tag == "DW_TAG_const_type":
            text = inner.text if inner.kind == "pointer" else f"const {inner.text}"
            return replace(inner, text=text, const=True)
        return replace(inner, text=name or inner.text)
    if entry.tag == "DW_TAG_base_type":
        kind = _KINDS.get(_attribute(entry, "encoding"))
        if kind and size <= 8 and name != "__bf16":
            return CType(name, "number", np.dtype(f"{kind}{size}"))
    if entry.tag == "DW_TAG_enumeration_type":
        return replace(_type_of(entry), text=f"enum {name}")
    if entry.tag == "DW_TAG_pointer_type":
        target = _type_of(entry)
        return CType(declare(target, "*"), "pointer", target=target)
    if entry.tag == "DW_TAG_array_type":
        return _array(entry)
    if entry.tag == "DW_TAG_structure_type":
        return _struct(entry, size)
    return CType(name or str(entry.tag).removeprefix("DW_TAG_").removesuffix("_type"), "other")


def _array(entry: DIE) -> CType:
    element = _type_of(entry)
    counts = tuple(_attribute(child, "count", 0) for child in entry.iter_children())
    if "DW_AT_GNU_vector" in entry.attributes:
        fits = element.dtype is not None and element.dtype.itemsize * counts[0] in (8, 16)
        return replace(element, kind="vector" if fits else "other", shape=counts)
    return replace(element, text=f"{element.text}[]", shape=counts + element.shape)


def _struct(entry: DIE, size: int) -> CType:
    text = f"struct {_name(entry)}"
    members = list(entry.iter_children())
    if [_name(member) for member in members] == ["val"] and size <= 64:
        vectors = _type_of(members[0])
        if vectors.kind == "vector" and len(vectors.shape) == 2 and vectors.shape[0] <= 4:
            return replace(vectors, text=text)
    return CType(text, "struct", np.dtype(f"V{size}"))

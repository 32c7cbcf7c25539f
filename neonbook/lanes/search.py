"""Find intrinsics by name, type, purpose, instruction or CPU feature."""

import re
from difflib import get_close_matches
from functools import cache

from neonbook_ext.bindings.table import INTRINSICS, Intrinsic

_WORD = re.compile(r"\w+")
_ENDING = re.compile(r"(?<=[a-z]{3})(ication|ition|ision|ison|ion|ing|ed|es|e|s|y)$")
_FILLER = {"a", "an", "the", "of", "to", "with", "two", "bit", "neon", "vector", "vectors"}
# What readers say, and what the table says.
_SYNONYMS = {
    "clamp": "saturate",
    "clip": "saturate",
    "mean": "average",
    "shuffle": "permute",
    "splat": "broadcast",
    "swizzle": "permute",
}
# Other words for what a purpose says.
_ALSO = {"accumulate": "add", "de-interleave": "deinterleave", "look up": "lookup"}


def search(query: str) -> list[Intrinsic]:
    """Return the intrinsics that match every word of `query`, the plainest first.

    Examples
    --------
    >>> [found.name for found in search("saturating add uint8x16_t")]
    ['vqaddq_u8']
    """
    typed = _WORD.findall(query.lower())
    words = [word for word in typed if word not in _FILLER] or typed
    stems = [_ENDING.sub("", _SYNONYMS.get(word, word)) for word in words]
    found = [
        intrinsic
        for intrinsic, terms in _index()
        if all(
            f" {stem}" in terms or word in intrinsic.name
            for word, stem in zip(words, stems, strict=True)
        )
    ]
    return sorted(found, key=lambda intrinsic: _rank(intrinsic, words, stems))


def nearest_names(query: str) -> list[str]:
    """Return a few names that are spelt nearly as `query` is."""
    return get_close_matches(query.strip().lower(), INTRINSICS, 5, 0.7)


@cache
def _index() -> list[tuple[Intrinsic, str]]:
    """Each intrinsic, with the words that find it. Each word follows a space."""
    index = []
    for it in INTRINSICS.values():
        types = [type_ for type_ in (*it.parameters.values(), it.result) if type_]
        lanes = {
            f"{t} {t.element} {t.bits} {_kind(t.element)}" for t in types if t.form == "vector"
        }
        group = "" if " and " in it.group else it.group  # or "add" would find every subtraction
        also = [word for cue, word in _ALSO.items() if cue in it.purpose.lower()]
        text = " ".join([it.purpose, group, it.instruction, it.feature, *also, *lanes])
        index.append((it, " " + " ".join(_WORD.findall(text.lower()))))
    return index


def _kind(element: str) -> str:
    kind = {"s": "signed integer", "u": "unsigned integer", "f": "floating"}[element[0]]
    return f"{kind} byte" if element[1:] == "8" else kind


def _rank(it: Intrinsic, words: list[str], stems: list[str]) -> tuple[int, ...]:
    named = {it.name, it.name.rpartition("_")[0], it.family, it.family[1:], it.instruction}
    purpose = it.purpose.lower()
    return (
        it.name not in words,
        named.isdisjoint(words),
        -sum(stem in purpose for stem in stems),
        it.family == "vreinterpret",
        it.name.count("_"),
        len(purpose) if words else 0,
        "q_" not in it.name,  # whole registers are the usual ones
    )

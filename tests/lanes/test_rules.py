"""What a trace says each lane came from is true, for every intrinsic."""

import zlib

import numpy as np
import pytest
from support.operands import SLOT, computed, lanes

import neonbook as nb
from neonbook import neon
from neonbook.lanes import rules
from neonbook.lanes.vectors import TYPES
from neonbook_ext.bindings.table import INTRINSICS

GROUPS = sorted({intrinsic.group for intrinsic in INTRINSICS.values()})


def members(group):
    """Each intrinsic of a group with a generator and each lane index, or else two immediates."""
    for it in INTRINSICS.values():
        if it.group == group:
            values = it.immediates or [0]
            every = "lane" in it.parameters or it.rule == "ext"
            for immediate in values if every else {values[0], values[len(values) // 2]}:
                yield it, immediate, np.random.default_rng(zlib.crc32(it.name.encode()))


def argument(type_, rng, immediate):
    if type_.form == "immediate":
        return immediate
    if type_.form == "vector":
        values = lanes(rng, type_.dtype, (type_.registers, type_.lanes))
        vectors = [TYPES[type_._replace(registers=1)].from_bytes(row.tobytes()) for row in values]
        return vectors if type_.registers > 1 else vectors[0]
    values = lanes(rng, type_.dtype, SLOT // type_.size)
    return values[0] if type_.form == "scalar" else values


def bytes_at(trace, span):
    if span.space == "register":
        return trace.registers[span.id].data[span.start :][: span.size]
    return trace.steps[0].memory[0].data[span.start :][: span.size]


@pytest.mark.parametrize("group", ["Load and store", "Move", "Permute"])
def test_a_copied_lane_is_its_sources(group):
    for it, immediate, rng in members(group):
        given = [argument(type_, rng, immediate) for type_ in it.parameters.values()]
        trace = nb.trace(getattr(neon, it.name), *given)
        (step,) = trace.steps
        made = [(access.data, access.sources) for access in step.memory if access.kind == "write"]
        for register in (trace.registers[id_] for id_ in step.results):
            assert register.copied
            size = len(register.data) // len(register.sources)
            made += [(register.data[i * size :][:size], s) for i, s in enumerate(register.sources)]
        assert made
        for data, sources in made:
            found = b"".join(bytes_at(trace, span) for span in sources)
            assert data == (found if sources else b"\0"), (it.name, immediate)


@pytest.mark.parametrize("group", sorted(set(GROUPS) - {"Load and store", "Move", "Permute"}))
def test_a_lane_depends_on_the_lanes_listed_and_on_no_others(group):
    tries = 12
    for it, immediate, rng in members(group):
        types = [type_ for type_ in it.parameters.values() if type_.form != "immediate"]
        places = [
            (position, slice(start, start + type_.bits // 8))
            for position, type_ in enumerate(types)
            for start in range(0, type_.size, type_.bits // 8)
        ]
        before, after = np.zeros((2, tries, 3, SLOT), np.uint8)
        for position, type_ in enumerate(types):
            for operands in (before, after):
                values = lanes(rng, type_.dtype, (tries, SLOT * 8 // type_.bits))
                operands[:, position] = values.view(np.uint8)
        # Variant 0 is as it was; variant 1 + k has other values in lane k of the operands.
        variants = np.tile(before, (1 + len(places), 1, 1, 1))
        for variant, (position, piece) in zip(variants[1:], places, strict=True):
            variant[:, position, piece] = after[:, position, piece]
        results = computed(it, np.full(variants.size // (3 * SLOT), immediate), variants)
        results = results.view(f"uint{it.result.bits}").reshape(len(variants), tries, -1)
        changed = (results[1:] != results[0]).any(axis=1)[:, : it.result.lanes]

        listed = np.zeros_like(changed)
        for lane, sources in enumerate(rules.sources(it, immediate)):
            listed[list(sources), lane] = True
        assert not (changed & ~listed).any(), (it.name, immediate)
        # Nor is the list padded: some operations ignore a lane at some values, but never most.
        if it.family in ("vadd", "vmull", "vdot", "vmmla", "vpaddl", "vpadal", "vaddlv", "vaddl"):
            assert (changed == listed).all() or it.result.element[0] == "f", it.name

"""Origins are true: an input byte that an output does not list cannot change that output."""

import numpy as np
import pytest
from support import c_corpus

from neonbook.arm import compile_c


def byte_origins(trace):
    """For each byte written to buffer 1, the bytes of buffer 0 behind it, or None if unknown.

    On the way, hold every claim of a copy against the bytes themselves.
    """
    registers, memory, values = {}, {}, {}

    def of_span(span):
        if span.space == "register":
            found = of_register(span.id)[span.start : span.start + span.size]
            assert len(found) == span.size
            return found
        places = [(span.id, span.start + k) for k in range(span.size)]
        return [
            memory.get(place, frozenset(place[1:] if place[0] == 0 else ())) for place in places
        ]

    def bytes_of(span):
        if span.space == "register":
            return trace.registers[span.id].data[span.start : span.start + span.size]
        return bytes(values[span.id, span.start + k] for k in range(span.size))

    def of_register(number):
        if number not in registers:
            register, found = trace.registers[number], []
            width = np.dtype(register.dtype).itemsize
            assert len(register.sources) * width == len(register.data)
            for lane, spans in enumerate(register.sources):
                parts = [None] if spans is None else [x for span in spans for x in of_span(span)]
                if register.copied and spans:
                    assert b"".join(map(bytes_of, spans)) == register.data[lane * width :][:width]
                    found += parts
                else:
                    found += [None if None in parts else frozenset().union(*parts)] * width
            registers[number] = found
        return registers[number]

    for step in trace.steps:
        for access in step.memory:
            places = [(access.span.id, access.span.start + k) for k in range(access.span.size)]
            values.update(zip(places, access.data, strict=True))
            if access.kind == "write":
                assert b"".join(map(bytes_of, access.sources)) in (access.data, b"")
                parts = [x for span in access.sources for x in of_span(span)]
                memory.update(zip(places, parts or [None] * len(places), strict=True))
        for number in step.operands + step.results:
            of_register(number)
    return {offset: found for (buffer, offset), found in memory.items() if buffer == 1}


def traced(kernel, data):
    out = np.zeros(c_corpus.SIZE, np.uint8)
    return kernel.__neonbook_trace__(data, out), out


def check_by_perturbation(kernel, tries=4):
    rng = np.random.default_rng(1)
    data = rng.integers(0, 256, c_corpus.SIZE, np.uint8)
    trace, out = traced(kernel, data)
    origins = byte_origins(trace)
    assert origins, kernel
    assert None not in origins.values(), kernel
    assert not trace.summary().steered_lines, kernel
    assert np.array_equal(out, c_corpus.run(kernel, data)), kernel
    distinct = sorted(set(origins.values()), key=sorted)
    for choice in rng.permutation(len(distinct))[:tries]:
        listed = list(distinct[choice])
        changed = data ^ rng.integers(1, 256, data.size, np.uint8)
        changed[listed] = data[listed]
        same = [offset for offset, found in origins.items() if found <= distinct[choice]]
        assert np.array_equal(c_corpus.run(kernel, changed)[same], out[same]), kernel


@pytest.mark.parametrize("level", ["-O0", "-O1", "-O3"])
def test_plain_loops_and_mixed_kernels(level):
    module = compile_c(c_corpus.whole_kernels(), [level, *c_corpus.FLAGS])
    for name in module:
        check_by_perturbation(module[name])


def test_every_instruction_behind_an_intrinsic():
    module = compile_c(c_corpus.wrapping(c_corpus.one_of_each_instruction()), c_corpus.FLAGS)
    for name in module:
        check_by_perturbation(module[name], tries=2)


def origins_of(body):
    source = f"void f(const uint8_t *in, uint8_t *out) {{\n{body}\n}}"
    trace, _ = traced(compile_c(source).f, np.arange(c_corpus.SIZE, dtype=np.uint8))
    return trace, byte_origins(trace)


def test_origins_list_no_more_than_they_must():
    _, origins = origins_of("""
        uint8x16_t a = vld1q_u8(in), b = vld1q_u8(in + 100);
        vst1q_u8(out, vzip2q_u8(a, b));
        vst1q_u8(out + 16, vqaddq_u8(a, b));
        vst1q_u16((uint16_t *)(out + 32), vmull_high_u8(a, b));
        vst1q_u32((uint32_t *)(out + 48), vdotq_laneq_u32(vdupq_n_u32(0), a, b, 2));""")
    assert [origins[k] for k in range(4)] == [{8}, {108}, {9}, {109}]
    assert origins[16 + 5] == {5, 105}
    assert origins[32 + 2] == {9, 109}
    assert origins[48 + 4] == {4, 5, 6, 7, 108, 109, 110, 111}


def test_an_instruction_without_a_rule_is_unknown():
    _, origins = origins_of("""
        float16x8_t a = vld1q_f16((const float16_t *)in);
        vst1q_f32((float *)out, vabsq_f32(vfmlalq_high_f16(vdupq_n_f32(1), a, a)));""")
    assert set(origins.values()) == {None}


def test_a_branch_on_array_values_is_owned_up_to():
    trace, _ = origins_of("out[1] = 2;\nif (in[5] > 3) out[0] = 1;")
    assert trace.summary().steered_lines == [3]
    assert "line 3" in repr(trace.summary())

"""What a trace of compiled C shows, and what its summary counts."""

import numpy as np
import pytest

import neonbook as nb
from neonbook.arm import compile_c, summary

SOURCE = """void pair(const int16_t *a, const int16_t *b, int32_t *out) {
    int16x8_t zipped = vzip1q_s16(vld1q_s16(a), vld1q_s16(b));
    int32x4_t sums = vpaddlq_s16(zipped);
    vst1q_s32(out, sums);
}
#define HOLD(name, n) void name(volatile int32x4_t *x) { \\
    int32x4_t v[n]; \\
    _Pragma("unroll") for (int i = 0; i < n; i++) v[i] = x[i]; \\
    _Pragma("unroll") for (int i = 0; i < n; i++) x[i] = v[n - 1 - i]; }
HOLD(roomy, 30)
HOLD(crowded, 40)
void local(int32x4_t *x) { volatile int32x4_t kept[2] = {x[0], x[1]}; x[0] = kept[1]; }
int dot(int8x16_t a) { return vaddvq_s32(vdotq_s32(vdupq_n_s32(0), a, a)); }
void clear(uint8_t *a, size_t n) { __builtin_memset(a, 0, n); }
void idle(void) {}
"""
needs_mca = pytest.mark.skipif(not summary.find_llvm_mca(), reason="needs llvm-mca")


@pytest.fixture(scope="module")
def c():
    return compile_c(SOURCE)


@pytest.fixture
def trace(c):
    a = np.arange(8, dtype=np.int16)
    return nb.trace(c.pair, a, -10 * a, np.zeros((2, 2), np.int32))


def test_steps_show_lines_lanes_and_memory(trace):
    steps = {step.name: step for step in trace.steps}
    assert [steps[name].line for name in ("zip1", "saddlp", "str")] == [2, 3, 4]
    assert trace.sources[steps["zip1"].file] == SOURCE
    zipped, sums = (trace.registers[steps[name].results[0]] for name in ("zip1", "saddlp"))
    assert zipped.name.endswith(".8h")
    assert zipped.name in steps["zip1"].text
    assert np.frombuffer(zipped.data, zipped.dtype).tolist() == [0, 0, 1, -10, 2, -20, 3, -30]
    assert np.frombuffer(sums.data, sums.dtype).tolist() == [0, -9, -18, -27]
    (store,) = steps["str"].memory
    assert (store.kind, store.span, store.data) == ("write", ("memory", 2, 0, 16), sums.data)
    assert [(each.name, each.shape) for each in trace.buffers][1:] == [("b", (8,)), ("out", (2, 2))]


def test_tracing_writes_the_arrays(c):
    a = np.ones(40, np.uint8)
    counted = nb.trace(c.clear, a, 35).summary()
    assert a.tolist() == [0] * 35 + [1] * 5
    assert (counted.outputs, counted.library_bytes, counted.vector_instructions) == (35, 35, 0)


def test_summary(trace):
    counted = trace.summary()
    assert {kind: count for kind, count in counted.kinds.items() if count} == {
        "vector load": 2,
        "vector store": 1,
        "vector permute": 1,
        "vector arithmetic": 1,
        "branch": 1,
    }
    assert (counted.outputs, counted.per_output, counted.vector_registers) == (4, 1.5, 2)


def test_outputs_of_a_function_that_writes_nothing(c):
    assert nb.trace(c.dot, np.ones(16, np.int8)).summary().outputs == 1
    assert "0 outputs" in repr(nb.trace(c.idle).summary())


def test_saved_registers_and_local_arrays_are_not_spills(c):
    x = np.zeros(160, np.int32)
    roomy, crowded, local = (nb.trace(f, x).summary() for f in (c.roomy, c.crowded, c.local))
    assert (roomy.spills, roomy.reloads, roomy.vector_registers) == (0, 0, 30)
    assert (local.spills, local.reloads) == (0, 0)
    assert crowded.vector_registers == 32
    assert crowded.spills >= 4  # eight registers too many, at most two to an instruction
    assert c.crowded.assembly.count("(spill)") == crowded.spills
    assert c.crowded.assembly.count("(reload)") == crowded.reloads >= 4


def test_assembly_has_the_c_beside_it(c):
    (row,) = [row for row in repr(c.pair.assembly).split("\n") if "saddlp" in row]
    assert row.endswith("3 | int32x4_t sums = vpaddlq_s16(zipped);")


@needs_mca
def test_cycles_are_labelled_as_estimates(c):
    trace = nb.trace(c.crowded, np.zeros(160, np.int32))
    small, big = trace.summary("cortex-a53"), trace.summary("cortex-a57")
    assert small.cycles != big.cycles
    assert small.cycles >= small.instructions / 2  # it issues two at a time
    assert "estimated cycles on cortex-a53" in repr(small)
    assert nb.trace(c.clear, np.ones(4, np.uint8), 4).summary("cortex-a53").cycles < 100


@needs_mca
def test_a_core_that_cannot_serve(c, trace):
    with pytest.raises(ValueError, match="a name that LLVM knows"):
        trace.summary("cortex-a999")
    with pytest.raises(ValueError, match="lacks dotprod"):
        nb.trace(c.dot, np.ones(16, np.int8)).summary("cortex-a53")


def test_without_llvm_mca(trace, monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert trace.summary("cortex-a76").cycles is None
    assert "install llvm-mca" in repr(trace.summary("cortex-a76"))
    with pytest.raises(TypeError, match="core"):
        trace.summary(76)

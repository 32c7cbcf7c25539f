"""Tracing a reader's function."""

import inspect
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import neonbook as nb
from neonbook import neon
from neonbook.lanes.origins import History, describe, element, lane
from neonbook.lanes.recorder import record
from neonbook.lanes.trace import Buffer, Span


def matrix():
    return np.arange(16, dtype=np.int32).reshape(4, 4)


def transpose(a, out):
    rows = [neon.vld1q_s32(a[i]) for i in range(4)]
    low, high = neon.vzipq_s32(rows[0], rows[2]).val
    odd = neon.vzipq_s32(rows[1], rows[3])
    for i, half in enumerate([low, high]):
        neon.vst2q_s32(out.ravel()[8 * i :], [half, odd.val[i]])
    return out


def origins(trace, span):
    return [describe(trace, origin) for origin in History(trace).origins(span)]


@pytest.fixture
def transposed():
    return nb.trace(transpose, matrix(), out=np.zeros((4, 4), np.int32))


def test_steps_have_names_lines_and_text(transposed):
    first = inspect.getsourcelines(transpose)[1]
    assert np.array_equal(transposed.result, matrix().T)
    assert [(step.name, step.line - first) for step in transposed.steps] == [
        *[("vld1q_s32", 1)] * 4,
        *[("vzipq_s32", 2), ("vzipq_s32", 3)],
        *[("vst2q_s32", 5)] * 2,
    ]
    step = transposed.steps[4]
    assert step.text == "vzipq_s32(rows[0], rows[2])"
    assert step.text in transposed.sources[step.file].splitlines()[step.line - 1]
    assert repr(transposed) == "<Trace of transpose: 8 steps>"


def test_registers_take_their_names_from_the_source(transposed):
    assert [register.name for register in transposed.registers] == [
        *(f"rows[{i}]" for i in range(4)),
        *("low", "high", "odd.val[0]", "odd.val[1]"),
    ]


def test_the_slices_of_an_argument_are_one_buffer(transposed):
    assert transposed.buffers == [Buffer(name, "int32", (4, 4), (16, 4)) for name in ("a", "out")]
    (read,) = transposed.steps[2].memory
    assert (read.kind, read.span) == ("read", Span("memory", 0, 32, 16))
    assert read.data == matrix()[2].tobytes()


def test_every_output_is_followed_back_to_its_input(transposed):
    for i, j in np.ndindex(4, 4):
        assert origins(transposed, element(transposed, "out", (i, j))) == [f"a[{j}, {i}]"]


def test_views_that_interleave_or_run_backwards_keep_their_own_names():
    def add(left, right):
        return neon.vadd_s32(neon.vld1_s32(left[1]), neon.vld1_s32(right[1]))

    whole = matrix()
    trace = nb.trace(add, whole[:, :2], whole[::-1, 2:])
    assert origins(trace, lane(trace, 2, 1)) == ["left[1, 1]", "right[1, 1]"]


def test_origins_pass_through_a_local_array_unless_numpy_overwrote_it():
    def shuffle(numbers):
        spare = np.zeros((2, 4), np.int32)
        neon.vst1q_s32(spare[1], neon.vrev64q_s32(neon.vld1q_s32(numbers)))
        spare[1, 3] = 99
        return neon.vld1q_s32(spare[1])

    trace = nb.trace(shuffle, matrix()[0].copy())
    (last,) = trace.steps[-1].results
    assert origins(trace, lane(trace, last, 0)) == ["numbers[1]"]
    assert origins(trace, lane(trace, last, 3)) == ["spare[1, 3]"]


def test_origins_are_exact_through_casts_tables_and_numbers():
    def pick(codes):
        words = neon.vreinterpretq_u32_u8(neon.vld1q_u8(codes))
        spread = neon.vreinterpretq_u8_u32(neon.vdupq_n_u32(neon.vgetq_lane_u32(words, 2)))
        return neon.vqtbl1_u8(spread, neon.uint8x8_t([7, 200, 0, 0, 0, 0, 0, 0]))

    trace = nb.trace(pick, np.arange(16, dtype=np.uint8))
    (last,) = trace.steps[-1].results
    assert origins(trace, lane(trace, last, 0)) == ["codes[11]"]
    assert trace.registers[last].sources[1] == ()


def test_an_element_that_no_intrinsic_stored_is_its_own_origin():
    trace = nb.trace(lambda out: neon.vst1_s32(out[0], neon.vdup_n_s32(1)), matrix())
    assert origins(trace, element(trace, "out", (3, 3))) == ["out[3, 3]"]


def test_arguments_are_listed_in_c_order():
    trace = nb.trace(lambda a: neon.vld1q_lane_s32(a[1], neon.vdupq_n_s32(5), 3), matrix())
    assert [step.arguments for step in trace.steps] == [
        (5,),
        (Span("memory", 0, 16, 0), Span("register", 1, 0, 16), 3),
    ]


def test_a_function_without_source_is_traced():
    variables = {"neon": neon}
    exec("def f(v):\n    return neon.vextq_s32(v, v, 1)", variables)
    (step,) = nb.trace(variables["f"], neon.vdupq_n_s32(1)).steps
    assert (step.line, step.text) == (2, "vextq_s32(a, b, 1)")


def test_a_function_in_a_notebook_cell_is_traced():
    from IPython.core.interactiveshell import InteractiveShell

    shell = InteractiveShell(user_ns={"neon": neon})
    shell.run_cell("def f():\n    ones = neon.vdup_n_u8(1)\n", store_history=False)
    trace = nb.trace(shell.user_ns["f"])
    assert trace.sources == {"cell": "def f():\n    ones = neon.vdup_n_u8(1)\n"}
    assert trace.registers[-1].name == "ones"


def test_an_endless_trace_stops_with_advice_and_leaves_nothing_behind():
    def endless():
        while True:
            neon.vdup_n_u8(0)

    with pytest.raises(ValueError, match=r"endless passed 100 steps.*trace_tile"):
        record(endless, (), {}, limit=100)
    assert type(neon.vget_lane_u8(neon.vdup_n_u8(0), 0)) is int


def test_threads_record_apart():
    together, shared = threading.Barrier(2, timeout=10), neon.vdupq_n_s32(1)

    def repeat(intrinsic):
        for _ in range(5):
            together.wait()
            intrinsic(shared, shared)

    with ThreadPoolExecutor(2) as pool:
        traces = pool.map(lambda f: nb.trace(repeat, f), [neon.vaddq_s32, neon.vsubq_s32])
    names = [[step.name for step in trace.steps] for trace in traces]
    assert names == [["vaddq_s32"] * 5, ["vsubq_s32"] * 5]


def test_what_cannot_be_traced_is_refused():
    with pytest.raises(TypeError, match=r"not nb.trace\(f\(x\)\)"):
        nb.trace(matrix())
    with pytest.raises(TypeError, match="an operator or a layer"):
        nb.trace_tile(transpose, matrix(), at=(0, 0))

"""Kernel texts, run as Python. Each operator's own tests hold its text to its compiled self."""

import textwrap

import numpy as np
import pytest

import neonbook as nb
from neonbook.lanes.interpreter import KERNELS, interpret_file
from neonbook.lanes.origins import History, describe, element

PREAMBLE = """
import cython
from cython.cimports.libc.string import memcpy, memset
from cython.cimports.neon import *
from cython.cimports.neonbook_ext.runtime import address_of, parallel_for

Bytes = cython.typedef(cython.pointer[uint8_t])
"""


@pytest.fixture
def kernel(tmp_path):
    def interpret(text):
        (tmp_path / "text.py").write_text(PREAMBLE + textwrap.dedent(text))
        return interpret_file(tmp_path / "text.py").run

    return interpret


def test_numbers_convert_as_in_c(kernel):
    run = kernel("""
        def signed(x: uint8_t) -> int8_t:
            return x
        def run():
            tenth: float32_t = 0.1
            return signed(456), cython.cast(cython.int, -2.7), tenth, vdup_n_s8(0x80)[0]
    """)
    assert run() == (-56, -2, float(np.float32(0.1)), -128)


def test_structs_are_copied_but_pointers_to_them_are_not(kernel):
    run = kernel("""
        Inner = cython.struct(n=uint8_t, table=cython.int[2])
        Outer = cython.struct(inner=Inner)
        def by_value(outer: Outer):
            outer.inner.n = outer.inner.table[0] = 1
        def by_pointer(inner: cython.pointer[Inner]):
            inner.n += 258
        def run():
            outer = cython.declare(Outer)
            copy = outer
            by_value(outer)
            by_pointer(cython.address(outer.inner))
            return outer.inner.n, outer.inner.table[0], copy.inner.n
    """)
    assert run() == (2, 0, 0)


def test_origins_survive_scratch_memcpy_and_scalar_stores(kernel):
    run = kernel("""
        def task(shared: cython.p_void, first: cython.int, last: cython.int, scratch: Bytes):
            ends = cython.cast(cython.pointer[Bytes], shared)
            memcpy(scratch, ends[0] + 1, 2)
            scratch[2] = ends[0][0]
            vst1_u8(ends[1], vrev64_u8(vld1_u8(scratch)))
        def run(source, target):
            ends = cython.declare(Bytes[2])
            ends[0], ends[1] = address_of(source), address_of(target)
            parallel_for(task, ends, 1, 0, 8)
    """)
    target = np.ones(8, np.uint8)
    trace = nb.trace(run, np.array([5, 6, 7], np.uint8), target)
    assert target.tolist() == [0, 0, 0, 0, 0, 5, 7, 6]
    assert [step.name for step in trace.steps][:3] == ["memcpy", "store", "vld1_u8"]
    found = [History(trace).origins(element(trace, "target", i)) for i in (4, 5, 6)]
    assert [describe(trace, span) for (span,) in found] == ["scratch[3]", "source[0]", "source[2]"]


@pytest.mark.parametrize(
    "statement", ["vld1_u8(p + 1)", "vst1_u8(p - 1, vdup_n_u8(0))", "p[8]", "memset(p, 0, 9)"]
)
def test_a_pointer_cannot_leave_its_array(kernel, statement):
    run = kernel(f"def run(a):\n    p = cython.cast(Bytes, address_of(a))\n    {statement}")
    memory = np.ones(24, np.uint8)
    with pytest.raises(IndexError, match="outside a, which has 8"):
        nb.trace(run, memory[8:16])
    assert memory.all()


def test_a_read_only_array_is_not_written(kernel):
    run = kernel("def run(a):\n    memset(address_of(a), 0, 1)")
    with pytest.raises(ValueError, match="a is read-only"):
        nb.trace(run, np.frombuffer(b"x", np.uint8))


def test_a_huge_copy_counts_against_the_step_limit(kernel):
    run = kernel("def run(a):\n    memset(address_of(a), 0, a.size)")
    with pytest.raises(ValueError, match="passed 50,000 steps"):
        nb.trace(run, np.empty(2**20, np.uint8))


def test_an_operator_records_its_shipped_source():
    a = np.arange(64, dtype=np.float32).reshape(8, 8)[::-1]
    trace = nb.trace(nb.transpose, a)
    assert np.array_equal(trace.result, a.T)
    assert any("zip" in step.name for step in trace.steps)
    for step in trace.steps:
        assert step.name in (KERNELS / step.file).read_text("utf-8").splitlines()[step.line - 1]


def test_a_tile_costs_the_same_in_an_input_of_any_size():
    small, large = (np.zeros((side, side), np.float32) for side in (256, 4096))
    traces = [nb.trace_tile(nb.transpose, a, at=(100, 200)) for a in (small, large)]
    assert 0 < len(traces[0].steps) == len(traces[1].steps)

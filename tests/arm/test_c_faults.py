"""Faulty C ends in an error that says where, and changes nothing."""

import os
import signal
import threading

import numpy as np
import pytest

from neonbook.arm import OutOfBoundsError, RunError, compile_c

SOURCE = """#include <assert.h>
#include <string.h>
int peek(const uint8_t *a, long i) { return a[i]; }
void poke(uint8_t *a, long i) { a[i] = 1; }
int load(const uint8_t *a, long i) { return vaddvq_u8(vld1q_u8(a + i)); }
void store(uint8_t *a, long i) { vst1q_u8(a + i, vdupq_n_u8(1)); }
void store4(uint8_t *a, long i) { uint8x16_t v = vdupq_n_u8(1); vst4q_u8(a + i, ((uint8x16x4_t){{v, v, v, v}})); }
void fill(uint8_t *a, long i) { volatile int n = 40; memset(a + i, 1, n); }
void copy(uint8_t *to, const uint8_t *from, size_t n) { memcpy(to, from, n); }
static const uint8_t TABLE[5] = {1, 2, 3, 4, 5};
int table(int i) { return TABLE[i]; }
void cheat(const uint8_t *a, uint8_t *b) { b[0] = 1; ((uint8_t *)a)[1] = 1; }
void spin(uint8_t *a) { a[0] = 1; for (;;); }
void spin_at_edge(uint8_t *a) { for (;;) ++*(volatile uint8_t *)a; }
void spin_in_library(uint8_t *a) { for (volatile int n = 1;;) memset(a, 1, n); }
void spin_in_i8mm(uint8_t *a) { for (volatile int32x4_t v = {0};;) v = vmmlaq_s32(v, vld1q_s8((int8_t *)a), vdupq_n_s8(1)); }
int recurse(uint8_t *a) { volatile int kept = a[0]++; return recurse(a) + kept; }
void huge(uint8_t *a) { volatile char local[4 << 20]; local[a[0]] = 1; }
int null(uint8_t *a) { return *(volatile int *)(long)a[0]; }
void jump(uint8_t *a) { a[0] = 1; ((void (*)(void))a)(); }
void check(uint8_t *a) { assert(a[0] == 9); }
void trap(uint8_t *a) { a[0] = 1; __builtin_trap(); }
void system_call(uint8_t *a) { __asm__ volatile("svc #0"); }
void smash(uint8_t *a) { volatile char local[4]; for (int i = 0; i < 999 + a[0]; i++) local[i] = 1; }
"""  # noqa: E501


@pytest.fixture(scope="module")
def c():
    return compile_c(SOURCE)


@pytest.fixture(params=["call", "trace"])
def run(request):
    return lambda f, *args: (f if request.param == "call" else f.__neonbook_trace__)(*args)


def line_of(name):
    return next(n for n, text in enumerate(SOURCE.split("\n"), 1) if f" {name}(" in text)


@pytest.mark.parametrize("size", [64, 77, 4095, 4096, 4097])
@pytest.mark.parametrize(
    ("name", "width"),
    [("peek", 1), ("poke", 1), ("load", 16), ("store", 16), ("store4", 64), ("fill", 40)],
)
def test_one_byte_outside(c, run, name, width, size):
    for inside in (0, size - width):
        run(c[name], np.zeros(size, np.uint8), inside)
    for start, offset in [(-1, -1), (size - width + 1, size)]:
        whole = np.zeros(size + 2, np.uint8)
        with pytest.raises(OutOfBoundsError, match=f"of a, at byte offset {offset} ") as caught:
            run(c[name], whole[1:-1], start)
        error = caught.value
        assert (error.line, error.array, error.offset) == (line_of(name), "a", offset)
        assert f"line {error.line}" in str(error)
        assert not whole.any()


@pytest.mark.parametrize("offset", [0, 5000, -(2**33), 2**35])
def test_far_outside_an_empty_array(c, offset):
    with pytest.raises(OutOfBoundsError) as caught:
        c.peek(np.zeros(0, np.uint8), offset)
    assert caught.value.offset == offset


def test_a_neighbouring_argument_is_still_outside(c, run):
    whole = np.arange(33, dtype=np.uint8)
    with pytest.raises(OutOfBoundsError, match="reads past the end of from"):
        run(c.copy, whole[16:], whole[:16], 17)
    with pytest.raises(OutOfBoundsError, match="writes past the end of to"):
        run(c.copy, whole[:16], whole[16:], 17)
    with pytest.raises(OutOfBoundsError):
        run(c.copy, whole[:16], whole[16:], 2**64 - 1)


@pytest.mark.parametrize("index", [-1, 5])
def test_outside_a_static_table(c, index):
    with pytest.raises(OutOfBoundsError, match=f"of TABLE, at byte offset {index} "):
        c.table(index)


@pytest.mark.parametrize("name", ["A", "B", "TEXT", "state", "f.own"])
def test_tables_are_not_neighbours(name):
    f = compile_c("""
        static const uint8_t A[16] = {1, 2, 3}, B[16] = {4, 5, 6};
        static const char TEXT[] = "fifteen letters";
        uint8_t state[16];
        int f(int a, int b, int c, int d, int e) {
            static const uint8_t own[16] = {7, 8, 9};
            return A[a] + B[b] + TEXT[c] + state[d] + own[e];
        }""").f
    assert f(1, 1, 1, 1, 1) == 2 + 5 + ord("i") + 8
    for index in (-1, 16):
        with pytest.raises(OutOfBoundsError) as caught:
            f(*(index * (each == name) for each in ["A", "B", "TEXT", "state", "f.own"]))
        assert (caught.value.array, caught.value.offset) == (name, index)


def test_const_cannot_be_cast_away(c, run):
    a = np.zeros(8, np.uint8)
    for first, second in [(a[:4], a[4:]), (a, a[4:])]:
        with pytest.raises(RunError, match="byte offset 1 of a, which is const"):
            run(c.cheat, first, second)
    assert not a.any()


@pytest.mark.parametrize(
    ("name", "message"),
    [
        *((name, "endless loop") for name in ["spin", "spin_at_edge"]),
        *((name, "endless loop") for name in ["spin_in_library", "spin_in_i8mm"]),
        ("huge", "overflows the stack"),
        ("null", "address 0x0, which belongs to no array"),
        ("jump", "where there is no code"),
        ("check", "fails an assertion"),
        ("trap", "trap"),
        ("system_call", "cannot run"),
        ("smash", "end of a local array"),
    ],
)
def test_a_fault_names_its_line(c, run, monkeypatch, name, message):
    monkeypatch.setattr(c[name], "seconds", 0.2 if "spin" in name else 60)
    a = np.zeros(16, np.uint8)
    with pytest.raises(RunError, match=message) as caught:
        run(c[name], a)
    assert caught.value.line == line_of(name)
    assert not a.any()
    assert c.table(2) == 3


def test_runaway_recursion(c):
    with pytest.raises(RunError, match="recursion"):
        c.recurse(np.zeros(100, np.uint8))


def test_a_trace_has_a_limit(c, monkeypatch):
    monkeypatch.setattr("neonbook.arm.events.MAX_STEPS", 50)
    with pytest.raises(RunError, match="passes 50 steps"):
        c.spin.__neonbook_trace__(np.zeros(1, np.uint8))


@pytest.mark.parametrize("name", ["spin", "spin_at_edge", "spin_in_library", "spin_in_i8mm"])
def test_interrupt(c, monkeypatch, name):
    monkeypatch.setattr(c[name], "seconds", 30)
    threads, a = threading.active_count(), np.zeros(16, np.uint8)
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    timer = threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT))
    try:
        with pytest.raises(KeyboardInterrupt):
            timer.start()
            c[name](a)
    finally:
        timer.join()
        signal.signal(signal.SIGINT, previous)
    assert threading.active_count() == threads
    assert not a.any()

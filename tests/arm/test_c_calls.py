"""Arguments in, results out, checked against the C signature."""

import inspect
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from neonbook.arm import CompileError, RunError, compile_c

SOURCE = """
#include <math.h>
#include <stdbool.h>
#include <string.h>
typedef struct { int32_t offset; float scale; } params;
enum mode { OFF, ON };
static const int16_t SQUARES[5] = {0, 1, 4, 9, 16};
static int calls;

static int hidden(int x) { return x + 1; }
int shown(int x) { return hidden(x); }
int shown_twice(int x) { return shown(shown(x)); }
void add(const int32_t *a, const int32_t *b, int32_t *out, size_t n) {
    for (size_t i = 0; i < n; i++) out[i] = a[i] + b[i];
}
void bump(int32_t *in, int lambda) { in[0] += lambda; }
int first(int32_t *a) { return a[0]; }
bool same(const void *a, const void *b) { return a == b; }
int8_t negate(int8_t x) { return -x; }
uint64_t flip(uint64_t x) { return ~x; }
float16_t half(float16_t x, _Float16 y) { return x * y; }
double mix(float x, double y, bool twice, enum mode m) { return (x + y) * (twice ? 2 : 1) + m; }
void many(int a, int b, int c, int d, int e, int f, int g, int h, int8_t i, double *out,
          float j, float k, float l, float m, float n, float o, float p, int32x4x2_t pair,
          float16_t q, int16_t r, int32x4_t last) {
    double all[] = {a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, pair.val[1][3], q, r, last[2]};
    memcpy(out, all, sizeof all);
}
int16x4x2_t zip(int16x4_t a, int16x4_t b) { return vzip_s16(a, b); }
int gather(const int32_t *const *rows, int n) { int s = 0; while (n--) s += rows[n][1]; return s; }
int corner(const int32_t m[][3]) { return m[1][2]; }
float apply(const params *p, int x) { return (x + p->offset) * p->scale; }
int square(int i) { return SQUARES[i]; }
int count(void) { return ++calls; }
float root(float x) { return roundf(sqrtf(x)); }
uint32_t churn(int n) { uint32_t x = 1; for (int i = 0; i < n; i++) x = x * 5 + i; return x; }
int *pointer(int *a) { return a; }
int by_value(params p) { return p.offset; }
int variadic(int n, ...) { return n; }
"""


@pytest.fixture(scope="module")
def c():
    return compile_c(SOURCE)


def ints(*values):
    return np.array(values, np.int32)


def test_only_functions_that_are_not_static_appear(c):
    assert list(c)[:3] == ["shown", "shown_twice", "add"]
    assert c["shown_twice"](1) == 3
    with pytest.raises(AttributeError, match="not static"):
        _ = c.hidden
    assert repr(c.first) == "<C function int first(int32_t *a)>"
    assert c.warnings == ""


def test_scalars(c):
    assert c.negate(5) == -5
    assert c.negate(np.int64(-7)) == 7
    assert c.flip(1) == 2**64 - 2
    assert c.half(1.5, np.float16(-3)) == -4.5
    assert c.mix(0.5, 2, True, 1) == 6
    assert c.mix(float("inf"), 0, False, 0) == float("inf")
    assert c.root(26) == 5


def test_arguments_beyond_the_registers_go_on_the_stack(c):
    out, pair = np.zeros(20), np.arange(10, 18, dtype=np.int32).reshape(2, 4)
    c.many(*range(1, 9), -9, out, *range(10, 17), pair, 18, -19, ints(0, 0, 20, 0))
    assert out.tolist() == [*range(1, 9), -9, *range(10, 19), -19, 20]


def test_vectors_tables_and_structs(c):
    lanes = np.arange(8, dtype=np.int16)
    assert c.zip(lanes[:4], lanes[4:]).tolist() == [[0, 4, 1, 5], [2, 6, 3, 7]]
    matrix = np.arange(6, dtype=np.int32).reshape(2, 3)
    assert c.gather([matrix[0], matrix[1], matrix[1], ints(0, 100)], 4) == 109
    assert c.corner(matrix) == 5
    assert c.apply(np.array([(2, 0.5)], "i4,f4"), 3) == 2.5
    assert c.square(3) == 9


def test_globals_last_from_call_to_call(c):
    assert c.count() + 1 == c.count()


def test_names_that_python_reserves(c):
    a = ints(1)
    c.bump(lambda_=2, in_=a)
    assert a[0] == 3
    assert list(inspect.signature(c.bump).parameters) == ["in_", "lambda_"]


@pytest.mark.parametrize("shift", [-5, -1, 0, 1, 5])
def test_overlapping_arrays_overlap_in_c(c, shift):
    a = np.arange(60, dtype=np.int32)
    expected = a.copy()
    for i in range(40):
        expected[10 + shift + i] = expected[10 + i] + 3
    c.add(a[10:50], np.full(40, 3, np.int32), a[10 + shift : 50 + shift], 40)
    assert np.array_equal(a, expected)
    assert c.same(a, a[:3]) is True
    assert c.same(a, a[1:]) is False


def test_any_layout_is_seen_packed(c):
    base = np.full((3, 4), -1, np.int32)
    unaligned = np.frombuffer(b"\0" + np.arange(6, dtype=np.int32).tobytes(), np.int32, offset=1)
    c.add(np.arange(6, dtype=">i4")[::-1], unaligned, base[:, ::2], 6)
    assert base.tolist() == [[5, -1, 5, -1]] * 3
    swapped = np.zeros(2, ">i4")
    c.add(np.broadcast_to(np.int32(3), 2), ints(1, 2), swapped, 2)
    assert swapped.tolist() == [4, 5]
    c.add(ints(), ints(), ints(), 0)


def test_strided_views_may_interleave_but_not_overlap(c):
    a = np.arange(8, dtype=np.int32)
    c.add(a[::2], a[::2], a[1::2], 4)
    assert a.tolist() == [0, 0, 2, 4, 4, 8, 6, 12]
    with pytest.raises(ValueError, match="a and out share memory"):
        c.add(a[::2], ints(0), a, 1)


def test_a_read_only_array_can_be_read_but_not_written(c):
    a = ints(4)
    a.flags.writeable = False
    assert c.first(a) == 4
    with pytest.raises(RunError, match="of in, which is a read-only array"):
        c.bump(a, 1)


def test_a_long_run_resumes_exactly(c):
    x = 1
    for i in range(300_000):
        x = (x * 5 + i) % 2**32
    assert c.churn(300_000) == x


def test_many_threads_at_once(c):
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(c.shown, range(20))) == list(range(1, 21))


@pytest.mark.parametrize(
    ("name", "args", "error", "message"),
    [
        ("first", [np.zeros(1, np.int64)], TypeError, r"a \(int32_t \*a\).* int32, not int64"),
        ("first", [np.zeros(1, np.uint32)], TypeError, "int32, not uint32"),
        ("first", [[1]], TypeError, "NumPy array.* list"),
        ("first", [None], TypeError, "not None"),
        ("first", [], TypeError, "missing a required argument: 'a'"),
        ("first", [ints(1), 2], TypeError, "too many"),
        ("same", [np.array([None]), ints(1)], TypeError, "of numbers"),
        ("negate", [128], ValueError, "-128 to 127, not 128"),
        ("negate", [1.5], TypeError, "whole number"),
        ("negate", [ints(1, 2)], TypeError, "whole number"),
        ("flip", [-1], ValueError, "0 to"),
        ("half", [1e6, 1], ValueError, "at most"),
        ("half", ["1", 1], TypeError, "real number"),
        ("mix", [0, 10**400, True, 0], ValueError, "at most"),
        ("mix", [0, 0, 2, 0], ValueError, "0 to 1"),
        ("zip", [np.zeros(8, np.int16)] * 2, TypeError, r"shape \(4,\)"),
        ("gather", [ints(1), 1], TypeError, "list of arrays"),
        ("gather", [[np.zeros(2)], 1], TypeError, r"rows\[0\]"),
        ("apply", [ints(1, 2), 1], TypeError, "structured array"),
        ("pointer", [ints(1)], TypeError, r"returns int \*"),
        ("by_value", [1], TypeError, "cannot be passed"),
        ("variadic", [1], TypeError, "variadic"),
    ],
)
def test_wrong_arguments(c, name, args, error, message):
    with pytest.raises(error, match=message):
        c[name](*args)


@pytest.mark.parametrize(
    ("source", "line", "message"),
    [
        ("int f(void) {\n\n  return nothing;\n}", 3, "undeclared identifier 'nothing'"),
        ("int f(int32x4_t v) {\r\n  return vgetq_lane_s32(v, 4);\r\n}", 2, "valid range"),
        ("int f(int x) {\n  x++;\n}", 3, "does not return a value"),
        ("\n#include <absent.h>", 2, "not found"),
        ('#include <stdio.h>\nvoid f(int x) {\n  printf("%d", x);\n}', 3, "printf is not defined"),
        ("char big[1 << 30];", None, "pass large arrays as arguments"),
    ],
)
def test_compile_errors(source, line, message):
    with pytest.raises(CompileError, match=message) as caught:
        compile_c(source)
    assert caught.value.line == line
    assert line is None or f"line {line}" in str(caught.value)


def test_flags():
    assert compile_c("int f(void) { return N; }", ["-DN=7", "-O0"]).f() == 7
    for flags, error in [("-O1", TypeError), ([1], TypeError), (["-o", "x"], ValueError)]:
        with pytest.raises(error, match="flags"):
            compile_c("", flags)
    with pytest.raises(TypeError, match="source"):
        compile_c(b"int x;")


def test_helpers_that_the_compiler_calls():
    c = compile_c("""#include <math.h>
        int64_t scale(int64_t a, int64_t b, int64_t c) { return (__int128)a * b / c; }
        float grow(float x) { return expf(x); }""")
    assert c.scale(-(2**62), 2**40, 2**50) == -(2**52)
    assert c.grow(1) == pytest.approx(np.e)
    assert c.grow.__neonbook_trace__(1).result == c.grow(1)


def test_headers_beside_the_notebook_and_paths_with_spaces(tmp_path, monkeypatch):
    folder = tmp_path / "my café files"
    folder.mkdir()
    (folder / "mine.h").write_text("static inline int seven(int x) { return 7 * x; }")
    monkeypatch.chdir(folder)
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    assert compile_c('#include "mine.h"\nint f(int é) { return seven(é); } // ×').f(é=2) == 14
    assert [path.name for path in folder.iterdir()] == ["mine.h"]


def test_no_home_is_needed(tmp_path):
    code = "from neonbook.arm import compile_c; assert compile_c('int f() { return 3; }').f() == 3"
    home = tmp_path / "absent"
    environment = {**os.environ, "HOME": str(home), "XDG_CACHE_HOME": str(home)}
    subprocess.run([sys.executable, "-c", code], env=environment, check=True)
    assert not home.exists()

import random

import numpy as np
import pytest

import neonbook as nb

KERNEL = [[-1, 0, 1], [-2, 0, 20], [-1, 0, 1]]


@pytest.mark.parametrize(
    "text",
    [
        "-1 0 1\n-2 0 20\n-1 0 1",
        "\ufeff−1\t0\t+1\r\n–2\t0\t20\r\n\r\n−1\u00a00\u20091\r\n",
        "-1,0,1\n-2,0,20\n-1,0,1\n,,\n",
        '"-1";"0";"1"\r"-2";"0";"20"\r"-1";"0";"1"',
        "```text\n-１, 0, 1,\n-2, 0, 20,\n-1, 0, 1\n```",
        "-1 0 1; -2 0 20; -1 0 1",
        "-1, 0, 1,\n-2, 0, 20,\n-1, 0, 1,\n",
        "-1.000 0.000 1.000\n-2.000 0.000 20.000\n-1.000 0.000 1.000",
        "'[-1 0 1; -2 0 20; -1 0 1]'",
        "-1,0,1;-2,0,20;-1,0,1",
        "-1 0 1;\n-2 0 20;\n-1 0 1;",
        "k = [-1, 0, 1; -2, 0, 20; -1, 0, 1];",
        "[-1 0 1]\n[-2 0 20]\n[-1 0 1]",
        "((-1, 0, 1), (-2, 0, 2e1), (-1, 0,\n 1),)",
        "const int16_t k[3][3] = {\n {-1, 0, 1}, // top 1\n {-2, 0, 20},\n {-1, 0, 1},\n};",
        "int k[9] = {-1, 0, 1,\n -2, 0, 20,\n -1, 0, 1};",
        f"kernel = np.array({KERNEL}, np.int16)  # 3x3",
        repr(np.int16(KERNEL)),
        str(np.float32(KERNEL)),
    ],
)
def test_forms_that_people_paste(text):
    np.testing.assert_array_equal(nb.parse_taps(text), np.int16(KERNEL), strict=True)


def test_rows_columns_and_limits():
    assert nb.parse_taps("-32768 0 32767").tolist() == [[-32768, 0, 32767]]
    assert nb.parse_taps("[1; 2; 3]").tolist() == nb.parse_taps("1\n2\n3").tolist()
    assert nb.parse_taps("1\n2\n3").shape == (3, 1)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (" \n", "no taps"),
        ("[]", "no taps"),
        ("1 2 1\n1 2", "row 2 has 2 taps but row 1 has 3"),
        ("1 0.5 1", "0.5, but taps are whole"),
        ("1 1.0000000000000000001 1", "whole"),
        ("1/9 1/9 1/9", "divisor"),
        ("[1 2 1] / 4", "divisor"),
        ("0,5 1 0,5", "decimal mark"),
        ("0,5;1;0,5\n0,5;1;0,5", "decimal mark"),
        ("1, 1,000, 1", "thousands"),
        ("1 32768 1", "int16"),
        ("1 1e999 1", "int16"),
        ("#DIV/0!,0,1\n1,0,1", "not a number"),
        ("1,2,\n1,2,1", "row 2 has 3 taps but row 1 has 2"),
        ("1;1.000;1\n1;2;1", "thousands"),
        ("[1 2 1]'", "transpose"),
        ("1,,1", "empty place"),
        ("1 x 1", "'x', which is not a number"),
        ("1 nan 1", "not a number"),
        ("1 2² 1", "not a number"),
        ("1;2;1", "a row or a column"),
        ("[[1 2 1]", "do not match"),
        ("[[[1]]]", "two deep"),
        ("1 " * 6000, "limit"),
    ],
)
def test_refusals_name_the_cause(text, cause):
    with pytest.raises(ValueError, match=cause):
        nb.parse_taps(text)


def test_wrong_type():
    with pytest.raises(TypeError, match="text must be a str"):
        nb.parse_taps(KERNEL)


def test_random_text_is_read_or_refused():
    rng = random.Random(0)
    pieces = [*"0123456789 \t\n,;[](){}-−+.e/=x#'", "array(", "1 2 1", "\0"]
    read = 0
    for _ in range(10_000):
        try:
            taps = nb.parse_taps("".join(rng.choices(pieces, k=rng.randrange(12))))
        except ValueError as error:
            assert "; " in str(error)  # ours, with advice, rather than a library's
        else:
            read += 1
            np.testing.assert_array_equal(nb.parse_taps(str(taps.tolist())), taps, strict=True)
    assert read > 100

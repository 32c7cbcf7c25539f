"""The name builder, and what it says of a result."""

from itertools import product

import pytest

from neonbook.widgets.explorer import Explanation
from neonbook.widgets.lanes import name_explorer, name_parts


@pytest.mark.parametrize(
    ("choice", "name"),
    [
        (("add", "plain", 64, "u8"), "vadd_u8"),
        (("sub", "saturating", 128, "s16"), "vqsubq_s16"),
        (("add", "halving", 128, "u16"), "vhaddq_u16"),
        (("mul", "long", 64, "s8"), "vmull_s8"),
        (("add", "long", 128, "u8"), "vaddl_high_u8"),
    ],
)
def test_parts_spell_the_name(choice, name):
    assert "".join(letters for letters, _ in name_parts(*choice)) == name


def test_only_plain_and_saturating_adds_overflow():
    explorer = name_explorer()
    variants = ["plain", "saturating", "halving", "long"]
    for variant, bits, lanes in product(variants, [64, 128], ["u8", "s8", "u16", "s16"]):
        explorer.set(operation="add", variant=variant, bits=bits, lanes=lanes)
        assert ("does not fit" in explorer.rows[-1][0]) == (variant in variants[:2])


def test_the_verdict_gives_the_true_and_the_wrapped_sum():
    explorer = name_explorer()
    explorer.set(variant="plain")
    assert explorer.rows[-1][0].endswith("In lane 15 it is 350, which became 94.")


def test_a_name_that_does_not_exist_is_explained():
    explorer = name_explorer()
    explorer.set(operation="mul", variant="halving")
    assert isinstance(explorer.rows[-1][0], Explanation)
    assert "no vhmulq_u8" in explorer.rows[-1][0]

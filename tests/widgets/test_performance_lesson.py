"""Padding waste, the roofline's arithmetic, and whose times are shown."""

import numpy as np
import pytest

import neonbook as nb
from neonbook.pictures.performance import Run, padding_waste, tiling
from neonbook.widgets import performance


@pytest.mark.parametrize(
    ("side", "tile", "wasted", "computed"),
    [(7, (1, 1), 0, 49), (7, (3, 3), 32, 81), (7, (1, 4), 7, 56), (28, (4, 2), 0, 784)],
)
def test_waste_is_the_overhang_that_is_drawn(side, tile, wasted, computed):
    assert padding_waste(side, tile) == pytest.approx(wasted / computed)
    assert tiling(side, tile).body.count(">×<") == wasted


def test_the_lower_roof_applies():
    run = Run("3×3", "dot", "2×2", products=900, size=200, seconds=3)
    assert (run.intensity, run.rate) == (4.5, 300)
    assert performance.roof_over(run, peak=1000, copy=100) == ("memory", 450)
    assert performance.roof_over(run, peak=400, copy=100) == ("arithmetic", 400)


@pytest.mark.parametrize("machine", ["x86_64", "ppc64le", "aarch64", "arm64"])
def test_only_arm_times_pass_for_arm_times(machine, monkeypatch):
    monkeypatch.setattr("platform.machine", lambda: machine)
    assert ("not Arm times" in performance.whose_times()) == (not machine.startswith("a"))


@pytest.mark.parametrize(("rows", "columns", "stride"), [(1, 1, 1), (2, 2, 1), (4, 4, 2)])
def test_the_explorer_counts_a_whole_tile_and_plots_all_that_it_holds(
    rows, columns, stride, monkeypatch
):
    weights, quant = np.ones((3, 3, 8), np.int8), nb.Quant(1.0)
    layer = nb.DepthwiseConv2D(weights, input_quant=quant, weight_scales=0.1, output_quant=quant)
    plotted = []
    monkeypatch.setattr(performance, "draw_live_registers", lambda _, live: plotted.extend(live))
    explorer = performance.tile_explorer(layer, seconds=lambda *_: 7 * 7 * 8 * 2.5e-9)
    explorer.set(rows=rows, columns=columns, stride=stride)
    pixels = ((rows - 1) * stride + 3) * ((columns - 1) * stride + 3)
    facts = explorer.rows[0][2].body
    assert f">{(pixels + 15) / (8 * rows * columns):.2f}<" in facts
    assert ">2.5<" in facts
    assert set().union(*(origin for counts in plotted for origin in counts)) == {"x", "records"}

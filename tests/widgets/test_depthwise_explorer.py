"""The green box moves with the tile's sliders, so a sweep cannot tell if the kernel heard them."""

import pytest

from neonbook.widgets.depthwise import layer_explorer


@pytest.mark.parametrize("kernel", ["dot", "widening"])
def test_the_stepper_runs_the_tile_that_the_sliders_ask_for(kernel):
    explorer = layer_explorer()
    for rows, columns in (1, 3), (4, 1):
        explorer.set(kernel=kernel, tile_rows=rows, tile_columns=columns)
        assert explorer.rows[-1].trace.result.shape[:2] == (rows, columns)

import gc
import warnings

import ipywidgets
import numpy as np
import pytest
from IPython.core.formatters import DisplayFormatter
from IPython.display import HTML
from matplotlib.figure import Figure
from support import traces
from support.sweep import sweep

import neonbook as nb
from neonbook import neon
from neonbook.pictures import panels
from neonbook.widgets.depthwise_stages import packed_slots, requantisation_explorer
from neonbook.widgets.explorer import Explorer, control
from neonbook.widgets.stepper import Stepper
from neonbook.widgets.transposes import transpose_explorer


def panel_of(explorer):
    return explorer.children[1].value


def everything(n):
    yield [panels.grid([n]), neon.vdupq_n_s16(n), Figure((1, 1)), HTML("<i>marked up</i>")]
    yield traces.zipped()
    yield f"<{n}>"


def test_each_kind_of_thing_is_shown():
    explorer = Explorer("all", everything, n=range(3))
    explorer.controls["n"].value = 2
    _, pictures, stepper, words = explorer.children
    assert pictures.value.count("<svg") == 3 and "<i>marked up</i>" in pictures.value
    assert isinstance(stepper, Stepper)
    assert "&lt;2&gt;" in words.value


def test_the_saved_form_is_a_picture_and_stable_text(monkeypatch):
    explorer = Explorer("all", everything, n=range(3))
    data = DisplayFormatter().format(explorer)[0]
    assert data["text/plain"] == "<Explorer of all: n>"
    assert "image/png" in data and "text/html" not in data
    monkeypatch.setenv("NEONBOOK_STATIC", "1")
    data = DisplayFormatter().format(explorer)[0]
    assert data.keys() == {"text/plain", "text/html"}
    assert "data-neonbook-film" in data["text/html"]


def test_redrawing_makes_no_widgets():
    def count():
        return sum(issubclass(type(thing), ipywidgets.Widget) for thing in gc.get_objects())

    explorer = Explorer("all", everything, n=range(3))
    before = count()
    for n in (1, 2, 0):
        explorer.set(n=n)
    assert count() <= before


def test_a_value_error_or_a_warning_becomes_a_sentence():
    def draw(n):
        yield "so far"
        if n == 1:
            raise ValueError("n is <odd>")
        if n == 2:
            warnings.warn("n is large", RuntimeWarning, stacklevel=1)

    explorer = Explorer("odd", draw, n=range(3))
    explorer.set(n=1)
    assert "so far" in panel_of(explorer) and "n is &lt;odd&gt;" in panel_of(explorer)
    explorer.set(n=2)
    assert "n is large" in panel_of(explorer) and "odd" not in panel_of(explorer)


def test_none_is_a_choice_like_any_other():
    explorer = Explorer("none", lambda kind: repr(kind), kind={"none": None, "relu": "relu"})
    explorer.controls["kind"].index = 1
    explorer.controls["kind"].index = 0
    assert (explorer.controls["kind"].index, explorer.rows) == (0, [["None"]])


def test_bad_controls():
    with pytest.raises(TypeError, match="n must be a widget"):
        control("n", 3)
    with pytest.raises(ValueError, match="no control is called 'm'"):
        Explorer("n", lambda n: str(n), n=range(2)).set(m=1)


def test_the_sweep_finds_dead_controls_and_faults():
    sweep(Explorer("gated", lambda on, n: str(n * on), on=False, n=range(3)))
    with pytest.raises(AssertionError, match="unused changes nothing"):
        sweep(Explorer("dead", lambda n, unused: str(n), n=range(3), unused=range(3)))
    with pytest.raises(ZeroDivisionError):
        sweep(Explorer("faulty", lambda n: str(1 / (n - 2)), n=range(4)))


def test_the_transposes_counts_come_from_the_run():
    explorer = transpose_explorer()
    explorer.set(type="float32", rows=4, columns=5, block=8)
    route, costs = explorer.rows[0]
    assert (route.body.count(">1<"), route.body.count(">·<")) == (16, 4)
    assert costs.body.count(">4<") == 4


@pytest.mark.parametrize(("rounding", "code"), [("double", 98), ("double_up", 99), ("float", 98)])
def test_the_accumulator_is_followed_to_the_byte_that_the_kernel_stores(rounding, code):
    explorer = requantisation_explorer()
    explorer.set(accumulator=-6, M=0.25, rounding=rounding)
    assert explorer.rows[1].chosen.data == bytes([code])


def test_the_slots_are_the_packers():
    rng, quant = np.random.default_rng(0), nb.Quant(0.1)
    weights, bias = rng.integers(-99, 99, (2, 3, 18), np.int8), rng.integers(-999, 999, 18)
    scales = rng.random(18)
    layer = nb.DepthwiseConv2D(
        weights, bias, input_quant=quant, weight_scales=scales, output_quant=quant
    )
    values = np.vstack([bias, layer.multipliers, -layer.shifts, weights.reshape(-1, 18)])
    packed, slots = layer.packed_parameters(), packed_slots(layer)
    for slot in set(slots):
        mine = packed[[other == slot for other in slots]].tobytes()
        assert int.from_bytes(mine, "little", signed=True) == values[slot]


def test_none_can_be_set_on_any_list_of_choices():
    ready_made = ipywidgets.Dropdown(options={"one": 1, "none": None})
    explorer = Explorer("none", lambda a, b: f"{a} {b}", a=[1, None], b=ready_made)
    explorer.set(a=None, b=None)
    assert explorer.rows == [["None None"]]

from xml.etree import ElementTree

import numpy as np
import pytest
from IPython.core.formatters import DisplayFormatter
from PIL import Image
from support import traces

import neonbook as nb
from neonbook import neon
from neonbook.widgets.stepper import Stepper, View

WIDGET = "application/vnd.jupyter.widget-view+json"


def shown(thing):
    return DisplayFormatter().format(thing)[0]


def test_a_trace_shows_a_stepper_and_leaves_a_picture():
    trace = traces.zipped()
    data = shown(trace)
    assert data.keys() == {"text/plain", "image/png", WIDGET}
    assert data["text/plain"] == repr(trace)


def test_a_register_shows_its_lanes():
    assert shown(neon.vdupq_n_u8(3)).keys() == {"text/plain", "image/png"}


def test_an_export_needs_no_widget_and_no_network(monkeypatch):
    monkeypatch.setenv("NEONBOOK_STATIC", "1")
    data = shown(traces.zipped())
    assert data.keys() == {"text/plain", "text/html"}
    assert "http" not in data["text/html"].replace("http://www.w3.org/2000/svg", "")


def test_the_current_step_saves(tmp_path):
    stepper = Stepper(traces.zipped())
    stepper.step, stepper.read_as = 2, "hex"
    stepper.save(tmp_path / "step.svg")
    stepper.save(tmp_path / "step.PNG")
    words = list(ElementTree.parse(tmp_path / "step.svg").getroot().itertext())
    assert "fffffffb" in words and any(word.startswith("vzipq_s32(") for word in words)
    assert Image.open(tmp_path / "step.PNG").width > 1800
    with pytest.raises(ValueError, match=r"\.svg, \.png or \.html"):
        stepper.save(tmp_path / "step.pdf")


def test_new_values_keep_the_readers_place_and_a_new_shape_does_not():
    stepper = Stepper(traces.zipped())
    stepper.step = 5
    stepper.show(View(traces.zipped()))
    assert stepper.step == 5
    stepper.show(View(traces.through_wider_lanes()))
    assert stepper.step == 0


def test_a_long_trace_waits_until_it_is_asked_for():
    stepper = Stepper(traces.zipped())
    short, long = stepper.film, nb.trace(nb.transpose, np.zeros((32, 32), np.uint8), block=16)
    stepper.show(View(long))
    assert stepper.film == short and stepper.behind
    assert stepper.view.trace is long
    assert stepper.film != short and not stepper.behind


def test_a_trace_with_no_steps_says_so():
    stepper = Stepper(nb.trace(lambda: None))
    assert "called no intrinsics" in stepper.view.picture().body
    assert "image/png" in shown(stepper)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"step": 7}, "step must be a whole number from -7 to 6"),
        ({"step": 1.5}, "step must be a whole number"),
        ({"step": "vsubq_s32"}, "not in this trace"),
        ({"lane": 4}, "lane must be a whole number from 0 to 3"),
        ({"read_as": "octal"}, "read_as must be one of"),
    ],
)
def test_bad_arguments(options, message):
    with pytest.raises(ValueError, match=message):
        Stepper(traces.zipped(), **options)


def test_only_a_trace_can_be_stepped():
    with pytest.raises(TypeError, match=r"nb\.trace"):
        Stepper(np.zeros(4))

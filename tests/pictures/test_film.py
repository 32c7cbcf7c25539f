import re
from xml.etree import ElementTree

import numpy as np
import pytest
from support import traces

import neonbook as nb
from neonbook import neon
from neonbook.lanes.flow import Flow
from neonbook.lanes.trace import Access, Buffer, Register, Span, Step, Trace
from neonbook.pictures import palette
from neonbook.pictures.readings import READINGS, reading
from neonbook.pictures.registers import BYTE_WIDTH, register_picture
from neonbook.widgets.stepper import View


def placed(picture):
    """Yield every element with the x and y of its origin."""

    def walk(element, x, y):
        if move := element.get("transform"):
            dx, dy, *_ = [*map(float, re.findall(r"-?[\d.]+", move)), 0]
            x, y = x + dx, y + dy
        yield element, x, y
        for child in element:
            yield from walk(child, x, y)

    return list(walk(ElementTree.fromstring(picture.svg()), 0, 0))


def lanes_of(picture):
    """Return (x, y, width, fill, texts, classes) for each full-size lane, in reading order."""
    found = []
    for element, x, y in placed(picture):
        face = element.find("*[@class='face']")
        if face is not None and float(face.get("height")) > 30:
            texts = [text.text for text in element.findall("{*}text")]
            width = float(face.get("width"))
            found.append((x, y, width, face.get("fill"), texts, element.get("class", "")))
    return sorted(found, key=lambda lane: (lane[1], lane[0]))


def arrows_of(picture):
    """Return the values of the lanes under the tail and the head of each arrow."""
    lanes, arrows = lanes_of(picture), []

    def value_at(x, y):
        [lane] = [n for n in lanes if n[0] <= x <= n[0] + n[2] and n[1] - 3 <= y <= n[1] + 41]
        return int(lane[4][-1])

    for element, x, y in placed(picture):
        if "arrow" in element.get("class", ""):
            n = [float(v) for v in re.findall(r"[\d.]+", element.get("d").split("m")[0])]
            arrows.append((value_at(x + n[0], y + n[1]), value_at(x + n[-3], y + n[-1])))
    return arrows


def origins(flow, lane):
    return sorted(flow.lanes[id].place for id in flow.ancestors(lane) if flow.lanes[id].step < 0)


def test_a_zip_is_drawn_with_each_lanes_value_origin_and_colour():
    results = lanes_of(View(traces.zipped(), "vzipq_s32").picture())[8:]
    assert [int(lane[4][1]) for lane in results] == [1, -5, 2, 6, 3, 7, 4, 8]
    assert [lane[4][0] for lane in results[:4]] == ["a[0,0]", "a[1,0]", "a[0,1]", "a[1,1]"]
    assert [lane[3] for lane in results] == list(palette.ORIGINS[:2]) * 4


@pytest.mark.parametrize("name", ["vzipq_s16", "vuzpq_s16", "vtrnq_s16", "vcombine_s16"])
def test_each_arrow_of_a_move_joins_equal_values(name):
    load = neon.vld1_s16 if name == "vcombine_s16" else neon.vld1q_s16
    a, b = load(np.arange(8, dtype=np.int16)), load(np.arange(8, 16, dtype=np.int16))
    arrows = arrows_of(View(nb.trace(getattr(neon, name), a, b)).picture())
    assert sorted(arrows) == [(value, value) for value in [*np.asarray(a), *np.asarray(b)]]


def test_arrows_of_a_widening_and_of_a_narrowing():
    values = neon.vld1q_s16(np.int16([1, 2, 3, 4, 5, 6, 7, 300]))
    widened = arrows_of(View(nb.trace(neon.vmovl_high_s16, values)).picture())
    assert widened == [(5, 5), (6, 6), (7, 7), (300, 300)]
    assert arrows_of(View(nb.trace(neon.vqmovn_s16, values)).picture())[-2:] == [(7, 7), (300, 127)]


def test_a_lane_is_followed_through_memory():
    flow = Flow(traces.zipped())
    assert origins(flow, flow.made_by(6)[1]) == ["a[1,0]", "a[1,2]"]


def test_a_lane_is_followed_byte_by_byte_through_wider_lanes():
    trace = traces.through_wider_lanes()
    flow = Flow(trace)
    for lane, value in zip(
        flow.made_by(len(trace.steps) - 1), np.asarray(trace.result), strict=True
    ):
        assert origins(flow, lane) == [f"a[{value // 8},{value % 8}]"]


def test_only_the_chosen_lanes_history_is_lit():
    lanes = lanes_of(View(traces.zipped(), "vaddq_s32", lane=1).picture())
    assert [lane[4][-1] for lane in lanes if "lit" in lane[5]] == ["7", "-5", "2"]
    assert [lane[3] for lane in lanes if "chosen" in lane[5]] == [palette.MIXED]


def test_memory_fills_in_as_it_is_written():
    def cells(step):
        elements = [element for element, _, _ in placed(View(traces.zipped(), step).picture())]
        classes = [element.get("class") for element in elements]
        return classes.count("empty"), "ring read" in classes, "ring write" in classes

    assert [cells(0), cells(2), cells(3)] == [(8, True, False), (8, False, False), (4, False, True)]


@pytest.mark.parametrize("dtype", ["int8", "int16", "float16", "float64"])
def test_moved_lanes_read_in_their_buffers_type(dtype):
    flow = View(nb.trace(nb.transpose, np.full((16, 16), -3, dtype))).flow
    assert {reading(lane.data, lane.dtype) for lane in flow.lanes} == {"-3"}


def test_floats_that_the_tuned_transpose_moves_as_bytes_read_as_floats():
    flow = View(nb.trace(nb.transpose, np.full((20, 20), 1.5, np.float32))).flow
    assert {reading(n.data, n.dtype) for n in flow.lanes if len(n.data) == 4} == {"1.5"}


def dot_product_view():
    layer = nb.DepthwiseConv2D(
        np.full((3, 3, 3), -2, np.int8),
        input_quant=nb.Quant(1.0),
        weight_scales=0.1,
        output_quant=nb.Quant(1.0),
    )
    return View(nb.trace_tile(layer, np.ones((4, 4, 3), np.uint8), at=(2, 2, 0)), "vdotq_s32")


def test_packed_bytes_read_as_the_load_says_and_scratch_is_no_origin():
    view = dot_product_view()
    weights = view.flow.register(view.trace.steps[view.step].operands[2])
    assert {reading(lane.data, lane.dtype) for lane in weights} == {"-2", "0"}
    origins = {
        n.name for n in view.flow.lanes if n.buffer is not None and n.step < 0 and n.parts == ()
    }
    assert origins == {"x", "records"}


def test_a_wrapped_intrinsic_is_shown_at_the_line_that_uses_it():
    view = dot_product_view()
    step = view.trace.steps[view.step]
    line = view.trace.sources[step.file].splitlines()[step.line - 1]
    assert "dot(" in line and "return vdotq_s32" not in line


def test_an_operand_is_named_as_its_call_names_it():
    def double(value):
        return neon.vaddq_s32(value, value)

    def caller(numbers):
        loaded = neon.vld1q_s32(numbers)
        return double(loaded)

    drawn = View(nb.trace(caller, np.int32([1, 2, 3, 4])), 1).picture(source=False).body
    assert ">value</tspan>" in drawn and "loaded" not in drawn


def test_integers_in_a_float_network_read_as_integers():
    trace = nb.trace(nb.transpose, np.arange(16, dtype=np.int32).reshape(4, 4))
    assert [lane[4][-1] for lane in lanes_of(View(trace, -1).picture())[:4]] == [
        "3",
        "7",
        "11",
        "15",
    ]


@pytest.mark.parametrize("kernel", ["dot", "widening"])
def test_every_lane_of_a_real_kernel_lies_inside_the_picture(kernel):
    rng = np.random.default_rng(0)
    quant = nb.Quant(0.1, 100)
    layer = nb.DepthwiseConv2D(
        rng.integers(-9, 9, (3, 3, 3), np.int8),
        input_quant=quant,
        weight_scales=0.1,
        output_quant=quant,
        kernel=kernel,
    )
    view = View(nb.trace(layer, rng.integers(0, 256, (2, 2, 3), np.uint8)))
    for step in {step.name: i for i, step in enumerate(view.trace.steps)}.values():
        picture = view.film.still(step, None, True)
        for x, y, width, *_ in lanes_of(picture):
            assert 0 <= x <= picture.width - width and 0 <= y < picture.height


def test_unknown_origins_scalars_split_elements_and_empty_steps():
    store = Access("write", Span("memory", 0, 1, 3), b"abc")
    trace = Trace(
        "emulated",
        steps=[Step("b", "k.c", 9, (), ()), Step("fmov", "k.c", 1, (0,), (1,), (store,))],
        registers=[
            Register("x0", "uint64", bytes(8), (None,)),
            Register("v0.4s", "int32", bytes(16), (None,) * 4),
        ],
        buffers=[Buffer("stack", "int32", (4,), (4,))],
    )
    assert "No vector changes" in View(trace).picture().body
    assert [lane[4] for lane in lanes_of(View(trace, 1).picture())[1:5]] == [["?", "0"]] * 4


def test_hostile_text_stays_text():
    picture = View(traces.hostile(), lane=0).picture()
    assert not [element for element, _, _ in placed(picture) if element.tag.endswith("img")]
    assert traces.HOSTILE[:-1] in "".join(ElementTree.fromstring(picture.svg()).itertext())
    assert picture.png().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (
            np.int32(-(2**30)),
            ["-1073741824", "c0000000", "-1073741824", "3221225472", "-0.5", "-2"],
        ),
        (np.uint8(200), ["200", "c8", "-56", "200", "-0.4375", "200"]),
        (np.float16(-0.0), ["-0", "8000", "-32768", "32768", "-1", "-0"]),
    ],
)
def test_readings(value, expected):
    assert [reading(value.tobytes(), value.dtype.name, way) for way in READINGS] == expected


def test_a_register_is_as_wide_as_its_bytes():
    picture = register_picture(np.array([1, -2, 3, 4], ">i2"), "v")
    assert [lane[4] for lane in lanes_of(picture)] == [["1"], ["-2"], ["3"], ["4"]]
    assert picture.width == 8 * BYTE_WIDTH
    with pytest.raises(ValueError, match="one row of numbers"):
        register_picture(np.zeros((2, 2)))

import json
import sys

import pytest
from PIL import Image

from neonbook.cli import main


def test_a_run_gives_a_table_json_and_a_plot(tmp_path, capsys, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    case, data, plot = "transpose:33x20,float16", tmp_path / "a b.json", tmp_path / "a b.png"
    assert main(["bench", case, "--threads", "1", "2", f"--json={data}", f"--plot={plot}"]) == 0
    table, results = capsys.readouterr().out, json.loads(data.read_text())
    assert "PyTorch was missing" in table
    assert 'pip install ".[bench]"' in table
    for timing, summary in zip(results["timings"], results["summary"], strict=True):
        assert set(timing["peers"]) == {"OpenCV transpose", "NumPy copyto"}
        assert summary["speed_up"] == pytest.approx(min(timing["peers"].values()) / timing["ours"])
        assert f"{summary['worst']:.2f} on {case}" in table
    assert [(t["threads"], t["aim"]) for t in results["timings"]] in (
        [(1, 2), (2, 1.5)],
        [(1, 1), (2, 1)],  # a CPU whose best is AVX2
    )
    assert results["overheads"]["transpose"]["extra_memory_share"] < 0.1
    assert Image.open(plot).format == "PNG"


def test_an_operator_with_no_peer_is_still_timed(tmp_path, capsys, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    assert main(["bench", "--quick", "batch_norm:1x4x4x8", f"--plot={tmp_path / 'a.svg'}"]) == 0
    row = next(line for line in capsys.readouterr().out.splitlines() if "1x4x4x8" in line)
    assert row.endswith("none")


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        (["conv"], "pick from depthwise"),
        (["depthwise:56"], "write it like depthwise:"),
        (["transpose:0x4"], "at least 1"),
        (["filter2d:8x8,4x4,small"], "each 1, 3, 5, 7 or 9"),
        (["--threads", "0"], "--threads"),
        (["--seed", "-1"], "--seed"),
        (["--plot", "a.docx"], "'.png'"),
        (["--json", "no/such/folder/a.json"], "writable folder"),
    ],
)
def test_bad_arguments_get_advice(capsys, arguments, advice):
    assert main(["bench", *arguments]) == 1
    assert advice in capsys.readouterr().err

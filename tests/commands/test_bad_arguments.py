"""Each argument of each command, given a wrong value, gets a message that points to it."""

import os
import shlex

import numpy as np
import pytest
from support import litert

from neonbook.cli import main

ONE_LAYER = "m.tflite --layer 0 --input x.bin"
NO_FILE = ["missing", "folder", "empty", "notes.txt"]
NO_FOLDER = ["notes.txt", "notes.txt/inside", "x" * 300]
NO_TARGET = ["missing/a.png", "folder", "a.docx"]
OF_ONE_LAYER = {
    "--layer": ["7", "-1", "conv"],
    "--input": NO_FILE,
    "--size": ["0 4", "4", "a b", "5 5", f"{2**70} 1"],
    "--rounding": ["up"],
}
# A command line with a gap, and what may not fill it.
WRONG = {
    "init {}": NO_FOLDER,
    "lab {}": NO_FOLDER,
    "lab --port {}": ["http", "-1", "65536"],
    "info {}": ["extra"],
    "export {}": NO_FOLDER,
    "export site {}": NO_FILE,
    "check {}": NO_FILE,
    "check empty --timeout {}": ["0", "1.5", "9" * 20],
    "check empty --csv {}": ["missing/a.csv", "folder", "notes.txt"],
    "layers {}": NO_FILE,
    "layers m.tflite --rounding {}": ["up"],
    "header {} --layer 0 --input x.bin": NO_FILE,
    f"header {ONE_LAYER} --prefix {{}}": ["9lives", "a-b"],
    **{f"header {ONE_LAYER} {option} {{}}": values for option, values in OF_ONE_LAYER.items()},
    "explain {} --layer 0 --input x.bin --output x.bin": NO_FILE,
    f"explain {ONE_LAYER} --output {{}}": NO_FILE,
    f"explain {ONE_LAYER} --output x.bin --map {{}}": NO_TARGET,
    **{f"explain {ONE_LAYER} --output x.bin {o} {{}}": each for o, each in OF_ONE_LAYER.items()},
    "bench {}": ["conv", "transpose:0x4", "transpose:4x4,text"],
    "bench --threads {}": ["0", "many", "1000"],
    "bench --seed {}": ["-1", "1.5"],
    "bench --json {}": ["missing/a.json", "folder"],
    "bench --plot {}": NO_TARGET,
}


@pytest.mark.parametrize("line", WRONG)
def test_the_message_names_the_option_or_its_value(line, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(os, "execve", lambda *_: pytest.fail("JupyterLab was started"))
    model = litert.depthwise_model(np.random.default_rng(0), (1, 4, 4, 8))
    files = {
        "m.tflite": litert.pack(model),
        "x.bin": bytes(128),
        "empty": b"",
        "notes.txt": b"mine",
    }
    for name, data in files.items():
        (tmp_path / name).write_bytes(data)
    (tmp_path / "folder").mkdir()
    option = line.partition(" {}")[0].split()[-1]
    unclear = []
    for value in WRONG[line]:
        try:
            status = main(shlex.split(line.format(value)))
        except SystemExit as refusal:
            status = refusal.code
        last = "".join(capsys.readouterr()).splitlines()[-1]
        named = value in last or (option.startswith("--") and option[2:] in last)
        if status not in (1, 2) or not named:
            unclear.append((value, status, last))
    assert not unclear
    assert files == {path.name: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}

import subprocess
import sys

import pytest

import neonbook as nb
from neonbook.cli import main


def python(code):
    return subprocess.check_output([sys.executable, "-c", code], text=True)


def test_no_arguments_list_the_commands(capsys):
    with pytest.raises(SystemExit):
        main([])
    assert {"init", "lab", "info", "bench"} <= set(capsys.readouterr().out.split())


def test_an_unknown_option_is_refused(capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["info", "--verbose"])
    assert "--verbose" in capsys.readouterr().err


def test_info_names_the_back_end_and_its_features(capsys, backend):
    assert main(["info"]) == 0
    facts = dict(line.split(":", 1) for line in capsys.readouterr().out.splitlines())
    assert facts["back end"].strip() == backend
    assert facts["back ends"].split() == nb.backends()
    feature = {"avx512": "avx512vnni", "avx2": "avx2", "neon_dot": "dotprod", "neon": "neon"}
    assert feature.get(backend, "") in facts["features"]


def test_an_unknown_back_end_is_one_line_of_advice(monkeypatch):
    monkeypatch.setenv("NEONBOOK_BACKEND", "sve")
    done = subprocess.run(
        [sys.executable, "-m", "neonbook", "info"], capture_output=True, text=True
    )
    assert done.returncode == 1
    assert done.stderr.startswith("neonbook: NEONBOOK_BACKEND is 'sve'")
    assert done.stderr.count("\n") == 1


def test_the_operators_load_no_jupyter_or_matplotlib():
    loaded = python(
        "import sys, neonbook as nb\n"
        "nb.DepthwiseConv2D, nb.filter2d, nb.batch_norm, nb.reorder, nb.transpose([[1]])\n"
        "print(*sys.modules)"
    )
    assert not {"IPython", "ipywidgets", "matplotlib", "PIL", "Cython"} & set(loaded.split())

import pytest
from IPython.core.interactiveshell import InteractiveShell


@pytest.fixture
def shell(tmp_path, monkeypatch):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    shell = InteractiveShell.instance()
    shell.run_cell("%load_ext neonbook\n%neon_or_skip\nimport numpy as np").raise_error()
    yield shell
    shell.restore_sys_module_state()
    InteractiveShell.clear_instance()


def test_a_cell_defines_its_functions_and_an_edit_replaces_them(shell):
    for factor in (2, 3):
        shell.run_cell(
            f"%%neon -DK={factor}\nstatic int k(void) {{ return K; }}\n"
            "int scale(int x) { return k() * x; }"
        ).raise_error()
        assert shell.user_ns["scale"](7) == 7 * factor
    assert "k" not in shell.user_ns


def test_errors_count_lines_as_the_editor_does(shell, capsys):
    shell.run_cell("%%neon\n\nint f(int *a) {\n  return a[1];\n}").raise_error()
    assert shell.run_cell("%%neon\n\nint f(int *a) {\n  return b;\n}").error_in_exec.line == 4
    assert shell.run_cell("f(np.zeros(1, np.int32))").error_in_exec.line == 4
    shown = capsys.readouterr().out
    assert "return a[1];" in shown
    assert ".py" not in shown


def test_warnings_show(shell, capsys):
    shell.run_cell("%%neon\nstatic void f(void) { int idle; }").raise_error()
    shown = capsys.readouterr().err
    assert "line 2, column 27: warning: unused variable" in shown
    assert "defines no function" in shown

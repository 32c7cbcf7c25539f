"""Without the extra, everything imports, and says what to add."""

import subprocess
import sys

PLAIN_SHELL = """
import sys
sys.modules.update(dict.fromkeys(["ziglang", "unicorn", "capstone", "elftools"]))
from IPython.core.interactiveshell import InteractiveShell
shell = InteractiveShell.instance()
assert shell.run_cell("%load_ext neonbook").success
error = shell.run_cell("%%neon\\nint f(void) { return 1; }").error_in_exec
assert 'pip install ".[arm]"' in str(error)

assert shell.run_cell("%neon_or_skip").success
assert shell.run_cell("%%neon\\nint f(void) { return 1; }").success
assert shell.run_cell("f()").success
"""


def test_the_magics_name_the_install_command(tmp_path, monkeypatch):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    shown = subprocess.check_output([sys.executable, "-c", PLAIN_SHELL], text=True)
    skipped = [line for line in shown.splitlines() if line.startswith("Not run:")]
    assert len(skipped) == 2
    assert skipped[1].endswith('pip install ".[arm]"')

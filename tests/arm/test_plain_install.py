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

shown = []
shell.display_pub.publish = lambda data, **_: shown.append(data["text/html"])
assert shell.run_cell("%neon_or_skip").success
assert shell.run_cell("%%neon\\nint f(void) { return 1; }").success
assert shell.run_cell("f()").success
assert len(shown) == 2 and ".[arm]" in shown[1]
"""


def test_the_magics_name_the_install_command(tmp_path, monkeypatch):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    subprocess.run([sys.executable, "-c", PLAIN_SHELL], check=True)

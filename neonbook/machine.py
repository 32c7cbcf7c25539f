"""A description of this machine, for bug reports and beside measured figures."""

import platform
import re
import subprocess
import sys
from pathlib import Path

import numpy as np

import neonbook as nb
from neonbook_ext.runtime import cpu_features


def _cpu_name() -> str:
    if sys.platform == "darwin":
        command = ["/usr/sbin/sysctl", "-n", "machdep.cpu.brand_string"]
        return subprocess.check_output(command, text=True).strip()
    # Arm kernels give a part number where x86 ones give a name.
    found = re.search(r"model name\s*: (.*)|(CPU part.*)", Path("/proc/cpuinfo").read_text())
    return " ".join((found[1] or found[2]).split()) if found else "unknown"


def describe_machine() -> dict[str, str]:
    return {
        "back end": nb.backend(),
        "back ends": " ".join(nb.backends()),
        "CPU": _cpu_name(),
        "features": " ".join(cpu_features()) or "none",
        "threads": str(nb.get_num_threads()),
        "system": f"{platform.system()} {platform.machine()}",
        "Python": platform.python_version(),
        "NumPy": np.__version__,
    }

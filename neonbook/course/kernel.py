"""A Jupyter kernel of its own for a notebook that a command runs."""

import os
import subprocess
from contextlib import AbstractContextManager
from pathlib import Path

from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient


def fresh_kernel(
    client: NotebookClient, folder: Path, variables: dict[str, str]
) -> AbstractContextManager[None]:
    """Give `client` a silent kernel for a `with` block, in `folder` and with `variables` set."""
    # With no folder to search, the only kernel is this Python's, whatever the notebook names.
    client.km = AsyncKernelManager(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    return client.setup_kernel(cwd=folder, env=os.environ | variables, **quiet)

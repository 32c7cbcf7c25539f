"""Real JupyterLab on loopback, driven by Playwright in the Chromium on PATH.

with chromium() as browser, jupyter_lab(browser, folder) as lab:
    page = lab.open("03_transposes.ipynb", theme="dark")
    lab.run_all(page)
    lab.screenshots(page, "shots/transposes")
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import sync_playwright

LAPTOP = {"width": 1366, "height": 768}
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
PATIENCE = 180  # seconds; generous, since nothing here is timed
_NOTEBOOK = "jupyterapp?.shell.currentWidget"
_KERNEL = f"window.{_NOTEBOOK}?.sessionContext?.session?.kernel"
_SETTINGS = {
    "apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
    "apputils-extension/themes": {"adaptive-theme": True},
    "docmanager-extension/plugin": {"autosave": False},
}
_WHOLE_NOTEBOOK = {"notebook-extension/tracker": {"windowingMode": "none"}}


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM)
        yield browser
        browser.close()


@contextmanager
def jupyter_lab(browser, folder, windowed=False):
    """Serve `folder`, with settings of its own and Jupyter's usual token.

    If `windowed`, cells that are out of sight are not laid out, as is JupyterLab's default.
    """
    with tempfile.TemporaryDirectory() as home:
        for name, settings in (_SETTINGS if windowed else _SETTINGS | _WHOLE_NOTEBOOK).items():
            file = Path(home, "JUPYTERLAB_SETTINGS_DIR/@jupyterlab", f"{name}.jupyterlab-settings")
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(json.dumps(settings))
        places = ["JUPYTER_CONFIG", "JUPYTER_DATA", "JUPYTER_RUNTIME"]
        places += ["JUPYTERLAB_SETTINGS", "JUPYTERLAB_WORKSPACES"]
        command = [sys.executable, "-m", "jupyterlab", "--no-browser", "--allow-root"]
        command += ["--expose-app-in-browser", "--ip=127.0.0.1", "--port=0", "--log-level=ERROR"]
        command += ["--LabApp.log_level=ERROR"]
        command += ["--LabApp.extension_manager=readonly", f"--ServerApp.root_dir={folder}"]
        environment = os.environ | {f"{name}_DIR": f"{home}/{name}_DIR" for name in places}
        server = subprocess.Popen(command, env=environment)
        try:
            yield Lab(browser, _wait_for_server(server, Path(home, "JUPYTER_RUNTIME_DIR")))
        finally:
            server.terminate()
            try:
                server.wait(30)
            finally:
                server.kill()


def _wait_for_server(server, runtime):
    deadline = time.monotonic() + PATIENCE
    while server.poll() is None and time.monotonic() < deadline:
        for file in runtime.glob("jpserver-*.json"):
            if text := file.read_text():
                return json.loads(text)
        time.sleep(0.2)
    raise RuntimeError("JupyterLab did not start")


class Lab:
    def __init__(self, browser, server):
        self._browser, self._server = browser, server

    def open(self, notebook, theme="light", viewport=LAPTOP):
        """Return a new page that shows `notebook`, its kernel ready."""
        page = self._browser.new_page(viewport=viewport, color_scheme=theme)
        page.set_default_timeout(PATIENCE * 1000)
        page.goto(f"{self._server['url']}lab/tree/{notebook}?reset&token={self._server['token']}")
        # A page that missed the kernel's last change of status would never learn that it is idle.
        page.evaluate(f"void setInterval(() => {_KERNEL}?.requestKernelInfo(), 5000)")
        page.wait_for_function(f"{_KERNEL}?.status === 'idle'", polling=200)
        page.wait_for_selector("#jupyterlab-splash", state="detached")
        return page

    @staticmethod
    def switch(page, notebook):
        """Show `notebook` in place of the page's own, which is quicker than opening a new page."""
        page.evaluate(
            f"""path => void {_NOTEBOOK}.sessionContext.shutdown().then(() => {{
              {_NOTEBOOK}.dispose();
              jupyterapp.commands.execute("docmanager:open", {{path}});
            }})""",
            notebook,
        )
        ready = f"path => {_NOTEBOOK}?.context?.path === path && {_KERNEL}?.status === 'idle'"
        page.wait_for_function(ready, arg=notebook, polling=200)

    @staticmethod
    def run_all(page):
        """Run every cell and wait for the widgets. Raise if a cell fails."""
        # `evaluate` would wait on the command's promise for ever.
        page.evaluate(
            """() => {
              window.ran = false;
              jupyterapp.commands.execute('notebook:run-all-cells').finally(() => { ran = true });
            }"""
        )
        page.wait_for_function("ran", polling=100)
        cells = page.evaluate(f"{_NOTEBOOK}.model.toJSON().cells")
        outputs = [output for cell in cells for output in cell.get("outputs", [])]
        errors = [f"{error['ename']}: {error['evalue']}" for error in outputs if "ename" in error]
        assert not errors, errors
        page.wait_for_function(
            """!document.querySelector('.nb-stepper[hidden]')
               && !document.body.innerText.includes('Loading widget')""",
            polling=200,
        )
        page.wait_for_timeout(500)

    @staticmethod
    def screenshots(page, prefix):
        """Save the notebook screen by screen as PREFIX_00.png and so on, and return the paths."""
        Path(prefix).parent.mkdir(parents=True, exist_ok=True)
        scroller = page.locator(".jp-NotebookPanel:visible .jp-WindowedPanel-outer")
        end, screen = scroller.evaluate(
            """e => [[...e.querySelectorAll('.jp-Cell')].reduce((n, c) => n + c.offsetHeight, 0),
                     e.clientHeight]"""
        )
        paths = []
        for number, top in enumerate(range(0, end, screen - 40)):
            scroller.evaluate("(e, top) => { e.scrollTop = top }", top)
            page.wait_for_timeout(200)
            paths.append(f"{prefix}_{number:02}.png")
            scroller.screenshot(path=paths[-1])
        return paths

"""Measure, in real JupyterLab, how long steps and controls take to repaint.

    python tests/browser/measure_feel.py [NOTEBOOK ...]

A time runs from a key press or click to the end of the frame that shows its last effect. A long
trace is drawn only when its controls rest, so its stepper has a column of its own.
"""

import statistics
import sys
import tempfile
import time
from pathlib import Path

import nbformat

sys.path.insert(0, str(Path(__file__).parents[1]))
from support.lab import chromium, jupyter_lab

LONG_TRACE = """
import numpy as np, neonbook as nb
nb.trace(nb.transpose, np.zeros((80, 80), np.float32), block=16)
"""

PAINTED = """
const painted = () => new Promise(done => requestAnimationFrame(() => setTimeout(done)));
const sleep = ms => new Promise(done => setTimeout(done, ms));
const press = (target, key) =>
  target.dispatchEvent(new KeyboardEvent("keydown", {key, bubbles: true}));
"""

STEP = f"""async stepper => {{ {PAINTED}
  const screen = stepper.querySelector(".screen"), times = [];
  const last = Number(stepper.querySelector("input").max);
  press(screen, "Home");
  for (let i = 0; i < Math.min(last, 60); i++) {{
    await sleep(20);
    const start = performance.now();
    press(screen, "ArrowRight");
    await painted();
    times.push(performance.now() - start);
  }}
  return [last + 1, times];
}}"""

# Moves each slider there and back, and each set of buttons, list or check box on and back.
CONTROLS = f"""async explorer => {{ {PAINTED}
  const moves = [];
  for (const control of explorer.querySelector(".nb-controls").children) {{
    const handle = control.querySelector(".noUi-handle"), list = control.querySelector("select");
    const [idle, active] = [":not(.mod-active)", ".mod-active"].map(
      state => control.querySelector(`.widget-toggle-button${{state}}`));
    const box = control.querySelector("input[type=checkbox]");
    const choose = by => () => {{
      list.selectedIndex = (list.selectedIndex + by + list.length) % list.length;
      list.dispatchEvent(new Event("change", {{bubbles: true}}));
    }};
    if (handle) moves.push(() => press(handle, "ArrowRight"), () => press(handle, "ArrowLeft"));
    else if (idle && active) moves.push(() => idle.click(), () => active.click());
    else if (list) moves.push(choose(1), choose(-1));
    else if (box) moves.push(() => box.click(), () => box.click());
  }}
  const drawn = [], deferred = [];
  for (const move of moves) {{
    let atOnce = 0, later = 0, stale = false;
    const start = performance.now();
    const observer = new MutationObserver(async changes => {{
      const late = stale && changes.some(change => change.target.closest?.(".screen"));
      stale ||= Boolean(explorer.querySelector(".stale"));
      if (changes.every(change => change.target.closest?.(".nb-controls"))) return;
      await painted();
      if (late) later = performance.now() - start;
      else if (!later && changes.some(c => c.type === "childList"))
        atOnce = performance.now() - start;
    }});
    observer.observe(explorer, {{childList: true, subtree: true, attributeFilter: ["class"]}});
    move();
    const quiet = () => performance.now() - start - Math.max(atOnce, later);
    while (quiet() < (atOnce || later ? 400 : 1500) || explorer.querySelector(".stale"))
      await sleep(50);
    observer.disconnect();
    if (atOnce) drawn.push(atOnce);
    if (later) deferred.push(later);
  }}
  return [drawn, deferred];
}}"""


def summary(times):
    return f"{statistics.median(times):4.0f} /{max(times):4.0f}" if times else "    -     "


def measure(lab, name):
    page = lab.open(name)
    start = time.perf_counter()
    lab.run_all(page)
    print(f"{name}: runs in {time.perf_counter() - start:.1f} s")
    for stepper in page.locator(".nb-stepper:visible").all():
        stepper.scroll_into_view_if_needed()
        count, times = stepper.evaluate(STEP)
        print(f"  stepper of {count:5} steps   step    {summary(times)}")
    for explorer in page.locator(".nb-explorer").all():
        explorer.evaluate("explorer => explorer.scrollIntoView()")
        first = explorer.locator(".widget-label").first.text_content()
        drawn, deferred = explorer.evaluate(CONTROLS)
        print(f"  explorer {first[:15]:15}  control {summary(drawn)}   long {summary(deferred)}")
    page.evaluate("jupyterapp.shell.currentWidget.sessionContext.shutdown()")
    page.close()


def main(paths):
    paths = [Path(path) for path in paths]
    paths = paths or sorted((Path(__file__).parents[2] / "notebooks").glob("*.ipynb"))
    notebooks = {path.name: nbformat.read(path, as_version=4) for path in paths}
    notebooks["long_trace.ipynb"] = nbformat.v4.new_notebook(
        cells=[nbformat.v4.new_code_cell(LONG_TRACE)],
        metadata={"kernelspec": {"name": "python3", "display_name": "Python 3"}},
    )
    print("Milliseconds, median / worst")
    with (
        tempfile.TemporaryDirectory() as folder,
        chromium() as browser,
        jupyter_lab(browser, folder) as lab,
    ):
        for name, notebook in notebooks.items():
            nbformat.write(notebook, Path(folder, name))
            measure(lab, name)


if __name__ == "__main__":
    main(sys.argv[1:])

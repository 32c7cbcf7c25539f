"""Measure, in real JupyterLab, how long steps and controls take to repaint.

A time runs from a key press or click to the end of the frame that shows its last effect. A long
trace is drawn after the pictures above it, so its stepper has a column of its own.
"""

import argparse
import shutil
import statistics
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))
from support.lab import chromium, jupyter_lab

COURSE = Path(__file__).parents[2] / "notebooks"
COLUMNS = ["Lesson", "Step, ms", "Control, ms", "Long trace, ms", "Run all, s", "Saved, kB"]

PAINTED = """
const painted = () => new Promise(done => requestAnimationFrame(() => setTimeout(done)));
const sleep = ms => new Promise(done => setTimeout(done, ms));
const press = (target, key) =>
  target.dispatchEvent(new KeyboardEvent("keydown", {key, bubbles: true}));
"""

# Twice, since cells that come into view are laid out and move it.
SHOW = f"""async widget => {{ {PAINTED}
  for (const _ of [1, 2]) {{
    widget.scrollIntoView();
    await painted();
    await sleep(50);
  }}
}}"""

STEP = f"""async stepper => {{ {PAINTED}
  const screen = stepper.querySelector(".screen"), times = [];
  const last = Number(stepper.querySelector("input").max);
  // From wherever the lesson opens it, since the first steps are often the lightest.
  const from = Math.max(0, Math.min(stepper.querySelector("input").valueAsNumber, last - 15));
  while (stepper.querySelector("input").valueAsNumber > from) press(screen, "ArrowLeft");
  await painted();
  for (let i = 0; i < Math.min(last, 15); i++) {{
    await sleep(20);
    const start = performance.now();
    press(screen, "ArrowRight");
    await painted();
    times.push(performance.now() - start);
  }}
  return [last + 1, times];
}}"""

# Moves each control on, and then back.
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
    const text = control.querySelector("input[type=text], textarea"), typed = text?.value;
    const type = words => () => {{
      text.value = words;
      text.dispatchEvent(new Event("input", {{bubbles: true}}));
      text.dispatchEvent(new Event("change", {{bubbles: true}}));
    }};
    if (text) moves.push(type(typed.slice(0, -2)), type(typed));
    else if (handle)
      moves.push(() => press(handle, "ArrowRight"), () => press(handle, "ArrowLeft"));
    else if (idle && active) moves.push(() => idle.click(), () => active.click());
    else if (list) moves.push(choose(1), choose(-1));
    else if (box) moves.push(() => box.click(), () => box.click());
  }}
  const drawn = [], deferred = [];
  const {{ kernel }} = jupyterapp.shell.currentWidget.sessionContext.session;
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
    const busy = () => kernel.status === "busy" || explorer.querySelector(".stale");
    while (busy() || quiet() < (atOnce || later ? 150 : 600)) {{
      if (quiet() > 30_000) throw new Error("a control never finished redrawing");
      await sleep(25);
    }}
    observer.disconnect();
    if (atOnce) drawn.push(atOnce);
    if (later) deferred.push(later);
  }}
  return [drawn, deferred];
}}"""


def summary(times):
    return f"{statistics.median(times):.0f} / {max(times):.0f}" if times else "-"


def measure(lab, page, path, verbose):
    """Return the table's row for the notebook that `page` shows."""
    start = time.perf_counter()
    lab.run_all(page)
    seconds = time.perf_counter() - start
    steps, controls, long_traces = [], [], []
    for stepper in page.locator(".nb-stepper:visible").all():
        stepper.evaluate(SHOW)
        count, times = stepper.evaluate(STEP)
        steps += times
        if verbose:
            print(f"  stepper of {count} steps: {summary(times)}")
    for explorer in page.locator(".nb-explorer:visible").all():
        explorer.evaluate(SHOW)
        drawn, deferred = explorer.evaluate(CONTROLS)
        controls += drawn
        long_traces += deferred
        if verbose:
            first = explorer.locator(".widget-label").all_text_contents()[:1]
            print(f"  explorer with {first}: {summary(drawn)}, long trace {summary(deferred)}")
    timings = map(summary, (steps, controls, long_traces))
    return [path.stem, *timings, f"{seconds:.1f}", f"{path.stat().st_size / 1000:.0f}"]


def print_row(cells):
    print("|", " | ".join(cells), "|", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("notebooks", nargs="*", type=Path, help="by default, the whole course")
    parser.add_argument("--verbose", action="store_true", help="list each stepper and explorer")
    options = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as folder,
        chromium() as browser,
        jupyter_lab(browser, folder, windowed=True) as lab,
    ):
        print("Milliseconds are median / worst.\n")
        print_row(COLUMNS)
        print_row(["---"] * len(COLUMNS))
        page = None
        for path in options.notebooks or sorted(COURSE.glob("*.ipynb")):
            shutil.copy(path, folder)
            if page:
                lab.switch(page, path.name)
            else:
                page = lab.open(path.name)
            print_row(measure(lab, page, path, options.verbose))


if __name__ == "__main__":
    main()

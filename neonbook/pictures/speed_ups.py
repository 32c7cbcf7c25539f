"""The benchmark's plot: a row for each operator and thread count, with a dot for each case."""

from pathlib import Path

from matplotlib import style
from matplotlib.figure import Figure

from neonbook.bench.report import Report
from neonbook.pictures import palette
from neonbook.words import counted


def save_speed_ups(report: Report, path: Path) -> None:
    groups = report.compared()
    with style.context(palette.STYLE):
        figure = Figure((8, 1.5 + 0.3 * len(groups)), layout="constrained")
        axes = figure.subplots()
        for row, (timings, summary) in enumerate(
            zip(groups.values(), report.summary(), strict=True)
        ):
            ratios = [timing.speed_up for timing in timings]
            axes.plot(ratios, [row] * len(ratios), "o", color=palette.INPUT, alpha=0.5)
            axes.plot(summary["speed_up"], row, "D", color=palette.WEIGHTS)
        axes.axvline(1, color=palette.GREY)
        axes.set_xscale("log", base=2)
        axes.xaxis.set_major_formatter("{x:g}×")
        names = [f"{name}, {counted(threads, 'thread')}" for threads, name in groups]
        axes.set_yticks(range(len(groups)), names)
        axes.invert_yaxis()
        axes.set_xlabel("speed-up over the fastest peer: ● a case, ◆ the geometric mean")
        axes.set_title(f"{report.machine['CPU']}, back end {report.machine['back end']}")
        figure.savefig(path, dpi=150)

"""The pictures in reports."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure

# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")
_MARKERS = "osD^vP"


@contextmanager
def figure(path: Path, size: tuple[float, float], panels: int = 1) -> Iterator[Any]:
    """Yield a row of axes, and save them. Labels are text, not TeX."""
    with matplotlib.rc_context({"text.parse_math": False}):
        canvas = Figure(figsize=size, layout="constrained")
        yield canvas.subplots(1, panels, squeeze=False)[0]
        path.parent.mkdir(parents=True, exist_ok=True)
        canvas.savefig(path, dpi=110, metadata={"Software": None})


def draw_lines(axes: Any, lines: Mapping[str, Sequence[Sequence[float]]], **settings: Any) -> None:
    """Each line is its (x, y) points. `settings` go to `Axes.set`."""
    for i, (name, points) in enumerate(lines.items()):
        axes.plot(
            *zip(*points, strict=True), label=name, color=COLOURS[i % 6], marker=_MARKERS[i % 6]
        )
    axes.set(**settings)
    if settings.get("xscale") == "log":
        ticks = sorted({point[0] for points in lines.values() for point in points})
        axes.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
        axes.minorticks_off()
    axes.legend(fontsize="small")
    axes.grid(alpha=0.3)


def confusion_plot(confusion: Mapping[str, Any], title: str, path: Path) -> None:
    labels, counts = confusion["labels"], np.array(confusion["counts"])
    shares = counts / np.maximum(counts.sum(1, keepdims=True), 1)
    with figure(path, (4.5 + 0.35 * len(labels), 3.5 + 0.35 * len(labels))) as (axes,):
        axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
        axes.set_xticks(range(len(labels)), labels, rotation=45, ha="right")
        axes.set_yticks(range(len(labels)), labels)
        axes.set(xlabel="Predicted", ylabel="Gold", title=title)
        for (row, column), n in np.ndenumerate(counts):
            if n:
                colour = "white" if shares[row, column] > 0.6 else "black"
                axes.text(column, row, n, ha="center", va="center", color=colour)


def reliability_plot(calibrations: Mapping[str, Any], path: Path) -> None:
    # A bin of a few pairs shows only noise.
    lines = {
        f"{name} (error {found['error']:.3f})": [
            (b["score"], b["right"]) for b in found["bins"] if b["pairs"] >= 5
        ]
        or [(b["score"], b["right"]) for b in found["bins"]]
        for name, found in calibrations.items()
    }
    with figure(path, (5, 4.5)) as (axes,):
        axes.plot([0, 1], [0, 1], color="grey", linestyle=":")
        draw_lines(
            axes,
            lines,
            xlabel="Score",
            ylabel="Share of labels that are right",
            title="Reliability",
        )


def evaluation_plots(reports: Mapping[str, Any], folder: Path) -> None:
    calibrations: dict[str, Any] = {}
    for corpus, report in reports.items():
        tables = {
            f"level-{depth}": own
            for depth, own in report.get("implicit", {}).get("levels", {}).items()
        }
        tables |= {
            part.replace("_", "-"): report[part]
            for part in ("kinds", "running_text")
            if part in report
        }
        for name, scores in tables.items():
            path = folder / re.sub(r"[^\w.-]", "_", f"confusion-{corpus}-{name}.png")
            confusion_plot(scores["confusion"], f"{corpus}: {name}", path)
        calibrations |= {
            f"{corpus} {part.replace('_', ' ')}": own["calibration"]
            for part, own in report.items()
            if own["calibration"]
        }
    reliability_plot(calibrations, folder / "reliability.png")

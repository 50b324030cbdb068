"""Draws the chart of performance.md from bench/h100.json. `make update-chart` runs it."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

DOCS = Path(__file__).resolve().parent


def fastest_in_gimp(row: dict[str, Any]) -> float:
    return float(min(times["ms"] for name, times in row["peers"].items() if "GIMP" in name))


def make_chart() -> None:
    results = json.loads((DOCS / "bench/h100.json").read_text())
    rows = [row for row in results["calls"] if "GIMP" in row["peers"]]
    figure = Figure(figsize=(8, 1.2 + 0.8 * len(rows)), layout="constrained")
    axes, places = figure.subplots(), np.arange(len(rows))
    for shift, label, colour, times in (
        (-0.27, "GIMP's own, with OpenCL if faster", "#999999", list(map(fastest_in_gimp, rows))),
        (0, "Our plug-in", "#8fc79b", [row["ours"]["ms"] for row in rows]),
        (0.27, "Our operation", "#2a7f3f", [row["peers"]["our operation"]["ms"] for row in rows]),
    ):
        bars = axes.barh(places + shift, times, 0.27, label=label, color=colour)
        axes.bar_label(bars, fmt="%.0f", padding=3, fontsize=8)
    axes.set_yticks(places, [row["work"] for row in rows])
    axes.set(
        xlabel="milliseconds for one call at 24 MP",
        title=f"{results['device']} and {results['cores']} cores",
    )
    axes.margins(x=0.08)
    axes.invert_yaxis()
    axes.legend()
    figure.savefig(DOCS / "images/performance.png", dpi=100)


if __name__ == "__main__":
    make_chart()

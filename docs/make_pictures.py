"""Makes the reference page's pictures with the plug-in itself, and the chart of performance.md from
bench.json. `make update-docs` runs it."""

import json
import tempfile
from pathlib import Path

import numpy as np
from harness import Gimp
from matplotlib.figure import Figure
from numpy.typing import NDArray
from PIL import Image
from pictures import photo
from registry import examples

DOCS = Path(__file__).resolve().parent
Pixels = NDArray[np.uint8]


def spoil(gimp: Gimp, name: str, pixels: Pixels) -> Pixels:
    """Gives a filter that mends a fault something to mend."""
    values = pixels.astype(np.float64)
    if name in ("denoise", "median"):
        values += np.random.default_rng(0).normal(0, 13, pixels.shape)
    if name in ("equalize", "stretch", "clahe"):
        values = values * 0.55 + 50
    if name == "deconvolve":
        values = gimp.filter(pixels, "gaussian-blur sigma=1.5")
    return np.asarray(np.clip(values, 0, 255), np.uint8)


def make_pictures(gimp: Gimp) -> None:
    for name, recipe in examples().items():
        before = spoil(gimp, name, photo()[10:270, 90:400])
        gap = np.full((len(before), 8, 3), 255, np.uint8)
        both = np.hstack([before, gap, gimp.filter(before, recipe)])
        Image.fromarray(both).save(DOCS / "images" / f"{name}.jpg", quality=85)


def make_chart() -> None:
    results = json.loads((DOCS / "bench.json").read_text())
    rows = [row for row in results["calls"] if "GIMP" in row["peers"]]
    figure = Figure(figsize=(8, 5.5), layout="constrained")
    axes, places = figure.subplots(), np.arange(len(rows))
    for shift, label, colour, times in (
        (-0.2, "GIMP's own", "#999999", [row["peers"]["GIMP"]["ms"] for row in rows]),
        (0.2, "gimp-cuda", "#2a7f3f", [row["ours"]["ms"] for row in rows]),
    ):
        bars = axes.barh(places + shift, times, 0.4, label=label, color=colour)
        axes.bar_label(bars, fmt="%.0f", padding=3, fontsize=8)
    axes.axvline(
        float(np.median([row["peers"]["floor"]["ms"] for row in rows])),
        color="black",
        linewidth=0.8,
        linestyle=":",
        label="the floor",
    )
    axes.set_yticks(places, [row["work"] for row in rows])
    axes.set(
        xscale="log",
        xlim=(50, 30000),
        xlabel="milliseconds for one call at 24 MP (log scale)",
        title=f"{results['device']} and {results['cores']} cores",
    )
    axes.invert_yaxis()
    axes.legend()
    figure.savefig(DOCS / "images/performance.png", dpi=100)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, Gimp(folder) as running:
        make_pictures(running)
    make_chart()

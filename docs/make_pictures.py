"""Makes the pictures that the reference page lacks, with the engine itself. `make update-docs`
runs it. Delete a picture to have it made again."""

import re
from pathlib import Path

import numpy as np
from camera import CAMERAS, Camera
from driver import Engine
from numpy.typing import NDArray
from PIL import Image
from pictures import photo
from registry import examples

DOCS = Path(__file__).resolve().parent
Pixels = NDArray[np.uint8]


def spoil(engine: Engine, name: str, pixels: Pixels) -> Pixels:
    """Gives a filter that mends a fault something to mend."""
    values = pixels.astype(np.float64)
    if name in ("denoise", "median"):
        values += np.random.default_rng(0).normal(0, 13, pixels.shape)
    if name == "denoise-photo":
        values = CAMERAS["severe, no JPEG"].shoot(pixels)[0]
    if name == "subtract-background":
        values = values * 0.5 + np.linspace(0, 120, values.shape[1])[:, None]
    if name in ("equalize", "stretch", "clahe"):
        values = values * 0.55 + 50
    if name == "deconvolve":
        values = engine.filter(pixels, "gaussian-blur sigma=1.5")
    return np.asarray(np.clip(values, 0, 255), np.uint8)


def make_pictures(engine: Engine) -> None:
    for name, recipe in examples().items():
        path = DOCS / "images" / f"{name}.jpg"
        if path.exists():
            continue
        before = spoil(engine, name, photo()[10:270, 90:400])
        gap = np.full((len(before), 8, 3), 255, np.uint8)
        after = engine.filter(before, recipe)
        after = np.pad(after, [(0, len(before) - len(after)), (0, 0), (0, 0)], constant_values=255)
        both = np.hstack([before, gap, after])
        Image.fromarray(both).save(path, quality=85)


def make_before_and_after(engine: Engine) -> None:
    """The picture at the top of the README, by the recipe beneath it."""
    path = DOCS / "images" / "before-after.jpg"
    if path.exists():
        return
    recipe = re.findall(r"-r '(.*?)'", (DOCS.parent / "README.md").read_text())[0]
    hazy = np.asarray(photo(name="chelsea") * 0.7 + 30, np.uint8)
    before = Camera(400).shoot(hazy)[0]
    gap = np.full((len(before), 8, 3), 255, np.uint8)
    Image.fromarray(np.hstack([before, gap, engine.filter(before, recipe)])).save(path, quality=90)


if __name__ == "__main__":
    with Engine() as running:
        make_pictures(running)
        make_before_and_after(running)

"""Makes the pictures that the reference page lacks, with the engine itself. `make update-docs`
runs it. Delete a picture to have it made again."""

import re
import tempfile
from pathlib import Path

import numpy as np
from camera import CAMERAS, Camera
from driver import Engine
from filling import box_hole, save_mask
from numpy.typing import NDArray
from objects import case
from PIL import Image
from pictures import photo
from registry import OBJECTS, all_examples, examples

DOCS = Path(__file__).resolve().parent
Pixels = NDArray[np.uint8]


def save_pair(path: Path, before: Pixels, after: Pixels, quality: int = 85) -> None:
    gap = np.full((len(before), 8, 3), 255, np.uint8)
    Image.fromarray(np.hstack([before, gap, after])).save(path, quality=quality)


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
        if name == "upscale":  # beside the same pixels at twice their size
            small = np.array(Image.fromarray(before).reduce(2))
            before, after = small.repeat(2, 0).repeat(2, 1), engine.filter(small, recipe)
        else:
            after = engine.filter(before, recipe)
        after = np.pad(after, [(0, len(before) - len(after)), (0, 0), (0, 0)], constant_values=255)
        save_pair(path, before, after)


def work_on_object(engine: Engine, name: str, folder: Path) -> tuple[Pixels, Pixels]:
    """The example, with masks that are made here."""
    before, recipe = case("person")[0][:400], all_examples()[name]
    mask = engine.filter(before, f"{all_examples()['cut-out']} result=mask")[..., 0]
    if name == "cut-out":
        share = mask[..., None] / 255
        return before, np.asarray(before * share + 255 * (1 - share), np.uint8)
    if name == "remove-object":
        before = photo(name="rocket")[27:, 100:612]
        mask = box_hole(before.shape, 200, 90, 46, 310)
    path = save_mask(folder / "mask.png", mask)
    return before, engine.filter(
        before, re.sub(r"\S+=\S+png", lambda m: f"{m[0].split('=')[0]}={path}", recipe)
    )


def make_object_pictures(engine: Engine) -> None:
    for name in OBJECTS:
        path = DOCS / "images" / f"{name}.jpg"
        if path.exists():
            continue
        with tempfile.TemporaryDirectory() as folder:
            save_pair(path, *work_on_object(engine, name, Path(folder)))


def make_before_and_after(engine: Engine) -> None:
    """The picture at the top of the README, by the recipe beneath it."""
    path = DOCS / "images" / "before-after.jpg"
    if path.exists():
        return
    recipe = re.findall(r"-r '(.*?)'", (DOCS.parent / "README.md").read_text())[0]
    hazy = np.asarray(photo(name="chelsea") * 0.7 + 30, np.uint8)
    before = Camera(400).shoot(hazy)[0]
    save_pair(path, before, engine.filter(before, recipe), 90)


if __name__ == "__main__":
    with Engine() as running:
        make_pictures(running)
        make_object_pictures(running)
        make_before_and_after(running)

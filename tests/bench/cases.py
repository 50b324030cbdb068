"""What the benchmark's parts share: the filters to walk, and the results to check against."""

import functools

import numpy as np

from filling import save_mask
from pictures import from_unit, photo, to_unit

WIDTH, HEIGHT = 6000, 4000
# The part of a result that is checked.
ROWS, COLUMNS = slice(HEIGHT // 2, HEIGHT // 2 + 64), slice(2800, 3200)


@functools.cache
def picture(dtype="uint8", channels=3):
    pixels = photo(HEIGHT, WIDTH)
    if channels == 4:
        pixels = np.dstack([pixels, np.full((HEIGHT, WIDTH), 255, "uint8")])
    return from_unit(np.arange(256) / 255, dtype)[pixels]


def blurs(folder):
    """A round subject, and two recipes that leave it sharp."""
    y, x = np.ogrid[:HEIGHT, :WIDTH]
    subject = np.hypot(x - 1800, y - 2000) < 1200
    slope = (~subject * (255 - y * 255 // HEIGHT)).astype("uint8")
    return subject, [
        f"blur-background radius=50 subject={save_mask(folder / 'subject.png', subject)}",
        f"lens-blur radius=50 map={save_mask(folder / 'slope.png', slope)}",
    ]


def reference(cpu, pixels, recipe, margin):
    """The checked part by the CPU back end, which the tests hold to the oracle. With a margin of
    None the recipe needs the whole picture."""
    top, left = (0, 0) if margin is None else (ROWS.start - margin, COLUMNS.start - margin)
    part = (
        pixels if margin is None else pixels[top : ROWS.stop + margin, left : COLUMNS.stop + margin]
    )
    result = cpu.filter(np.ascontiguousarray(part), recipe)
    return to_unit(
        result[ROWS.start - top : ROWS.stop - top, COLUMNS.start - left : COLUMNS.stop - left]
    )


def margin_of(recipe):
    whole = "equalize stretch clahe kind=zoom denoise-photo threshold match- develop watermark .png"
    if any(word in recipe for word in whole.split()):
        return None
    return 512 if "=1000" in recipe else 256

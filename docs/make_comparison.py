"""Draws the comparison of denoising.md. `make update-comparison` runs it, and needs what the
benchmark's `denoising` part needs."""

from pathlib import Path

import denoising
from camera import CAMERAS
from driver import Engine
from PIL import Image, ImageDraw
from pictures import from_unit, photo, psnr

DOCS = Path(__file__).resolve().parent
SIDE, GAP, CAPTION = 150, 4, 16
# A photograph, its camera, and the top left of the part that is shown.
SCENES = [
    ("astronaut", "moderate", (140, 30)),
    ("rocket", "blotchy", (230, 110)),
    ("coffee", "severe, no JPEG", (200, 220)),
]
COLUMNS = ["untouched", "GIMP", "scikit-image", "G'MIC", "denoise-photo", "truth"]


def make_comparison(cpu: Engine) -> None:
    size = len(COLUMNS) * (SIDE + GAP) - GAP, len(SCENES) * (SIDE + CAPTION)
    page = Image.new("RGB", size, "white")
    for row, (name, camera, (left, top)) in enumerate(SCENES):
        noisy, truth = CAMERAS[camera].shoot(photo(384, 384, name))
        results = denoising.compare(cpu, [(noisy, truth)]) | {"truth": [from_unit(truth, "uint8")]}
        for column, key in enumerate(COLUMNS):
            x, y = column * (SIDE + GAP), row * (SIDE + CAPTION)
            score = "" if key == "truth" else f" {psnr(results[key][0], truth):.1f} dB"
            ImageDraw.Draw(page).text((x, y + 3), key + score, fill="black")
            part = results[key][0][top : top + SIDE, left : left + SIDE]
            page.paste(Image.fromarray(part), (x, y + CAPTION))
    page.save(DOCS / "images/denoising.png", optimize=True)


if __name__ == "__main__":
    with Engine({"GIMP_CUDA_BACKEND": "cpu"}) as running:
        make_comparison(running)

"""Writes the JPEG decoder's seeds to a folder: each sampling, with and without restart markers."""

import sys
from pathlib import Path

from jpegs import SAMPLINGS, cjpeg
from pictures import photo

KINDS = [
    (17, 23, "-quality 90"),
    (40, 35, "-quality 100 -optimize"),
    (30, 50, "-restart 1B -quality 20"),
    (70, 90, "-restart 1 -optimize"),
]

folder = Path(sys.argv[1])
folder.mkdir(parents=True, exist_ok=True)
for sampling in SAMPLINGS:
    for height, width, options in KINDS:
        seed = cjpeg(photo(height, width, "coffee"), f"{sampling} {options}")
        (folder / f"seed{sampling}{options}").write_bytes(seed)

"""file_seeds.py GROUP FOLDER: writes the files from which the fuzzer of that group starts."""

import pathlib
import shutil
import sys
import tempfile

import awkward

SUFFIXES = {
    "jpeg": [".jpg"],
    "png": [".png"],
    "tiff": [".tif"],
    "heif": [".heic", ".avif"],
    "fits": [".fits"],
    "web": [".gif", ".webp", ".jxl"],
    "plain": [".pgm", ".ppm", ".pam", ".pfm", ".hdr", ".exr", ".bmp", ".pcx"],
}

group, folder = sys.argv[1], pathlib.Path(sys.argv[2])
folder.mkdir(parents=True, exist_ok=True)
for name in awkward.MAKERS:
    if pathlib.Path(name).suffix in SUFFIXES[group]:
        with tempfile.TemporaryDirectory() as scratch:
            shutil.copy(awkward.make(name, pathlib.Path(scratch)), folder)

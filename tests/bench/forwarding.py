"""A procedure of GIMP 3's plug-in, beside the operation that it merges."""

import subprocess

import numpy as np
import PIL.Image

import gimp3
from cases import picture
from harness import console_with, make_profile
from in_core import lap, read_laps
from operations import as_operation
from rows import make_row

RECIPES = ["desaturate", "gaussian-blur sigma=3.2"]
RUNS = 7


def run(folder):
    drop = "(gimp-image-delete image)"
    script = [gimp3.load("in.tif"), "(define original image)"]
    for recipe in RECIPES:
        ways = {
            "ours": f"(plug-in-cuda-apply 1 image (vector layer) {gimp3.scheme(recipe)})",
            "merged": gimp3.add_filter(*as_operation(recipe)),
        }
        for way, command in ways.items():
            script += [lap("", command), gimp3.save(f"{recipe} {way}.tif"), drop]
        for _ in range(RUNS):
            for way, command in ways.items():
                script += [lap(f"{recipe} {way}", command), drop]
    env = make_profile(folder / "forwarding")
    PIL.Image.fromarray(picture()).save(folder / "in.tif")
    (folder / "script.scm").write_text("\n".join(script))
    with subprocess.Popen(
        console_with('(load "script.scm")'),
        cwd=folder,
        env=env,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    ) as process:
        times, log = read_laps(process)
    assert process.returncode == 0, log[-1000:]
    for recipe in RECIPES:
        ours, merged = (np.asarray(PIL.Image.open(folder / f"{recipe} {way}.tif")) for way in ways)
        assert np.array_equal(ours, merged) and not np.array_equal(ours, picture())
        yield make_row(recipe, times[f"{recipe} ours"], {"merged": times[f"{recipe} merged"]})

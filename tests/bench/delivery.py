"""Times the worked job of docs/delivering.md, and without its denoising beside libvips on four
cores. It needs gimp-cuda-batch on the PATH, but no GIMP."""

import os
import shutil
import sys
import tempfile
from functools import partial
from pathlib import Path

from PIL import Image

from batch import PATIENCE_MS, ROUNDS, pinned, timed
from batch_inputs import CPUS, Inputs
from rows import make_row, take_turns

SIZES, MAX_KB, MARK = (4096, 2048, 1024), 900, "© The Studio"
RECIPE = f"develop highlights=-0.4 shadows=0.4 vibrance=0.2 watermark text='{MARK}' opacity=0.7"


def ours(cores, inputs, out, recipe=RECIPE):
    """The files have no date, so they keep their names."""
    sizes = "--sizes", ",".join(map(str, SIZES)), "--max-kb", str(MAX_KB)
    tags = "--copyright", MARK, "--strip-gps", "--srgb"
    options = "--json", "-r", recipe, *sizes, *tags, "-o", out
    return [[*pinned(cores), "gimp-cuda-batch", *options, *inputs]]


def libvips(cores, inputs, out):
    out.mkdir()
    peer = [sys.executable, "-S", Path(__file__).with_name("vips_delivery_peer.py"), out]
    work = ",".join(map(str, SIZES)), str(MAX_KB), MARK
    n = min(len(CPUS[:cores]), len(inputs))
    return [[*pinned(cores), *peer, *work, *inputs[i::n]] for i in range(n)]


def measure(way, cores, inputs, out):
    """Every result must be there, of its size and within the limit."""
    seconds, _, _ = timed(way(cores, inputs, out))
    for path, size in ((path, size) for path in inputs for size in SIZES):
        result = out / f"{path.stem}-{size}.jpg"
        with Image.open(result) as image:
            if max(image.size) != size or result.stat().st_size > 1000 * MAX_KB:
                raise RuntimeError(f"{result} is {image.size}, in {result.stat().st_size} bytes")
    shutil.rmtree(out)
    os.sync()
    return 1000 * seconds


def run(photo, files):
    """photo is an array of height x width x 3 bytes."""
    jobs = {
        "delivery": (0, {"ours": partial(ours, recipe=f"denoise-photo {RECIPE}")}),
        "delivery without denoising, 4 cores": (4, {"ours": ours, "libvips": libvips}),
    }
    with tempfile.TemporaryDirectory() as name:
        inputs, out = Inputs(photo, Path(name, "in")).make("JPEG", files), Path(name, "out")
        for work, (cores, ways) in jobs.items():
            runs = {who: partial(measure, way, cores, inputs, out) for who, way in ways.items()}
            times = take_turns(runs, ROUNDS, PATIENCE_MS)
            yield make_row(work, times.pop("ours"), times) | {"facts": {"files": files}}

"""What a small call costs: a preview, a warm renderer's rectangle, and a job beside a long one."""

import subprocess

from cases import HEIGHT, WIDTH, picture
from harness import BUILD, WORKER
from registry import layer_examples
from rows import make_row

LONG = [
    "deconvolve sigma=3 iterations=200",
    "median radius=20",
    "median radius=400",
    "surface-blur radius=300",
    "denoise strength=0.1 search=101",
]


def time_calls(program, folder, *recipes):
    command = [
        BUILD / "tests/bench" / program,
        folder / "pixels.raw",
        str(WIDTH),
        str(HEIGHT),
        WORKER,
        *recipes,
    ]
    output = subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout
    return [float(word) for word in output.split()]


def run(folder, on_gpu):
    picture().tofile(folder / "pixels.raw")
    for name in ("desaturate", "convolve", "equalize", "stretch"):
        yield make_row(
            f"preview, {name}", time_calls("bench-preview", folder, layer_examples()[name]), {}
        )
    for name, recipe in layer_examples().items():
        yield make_row(f"128x128, {name}", time_calls("bench-renderer", folder, recipe), {})
    for recipe in LONG if on_gpu else ():
        yield make_row(
            f"during {recipe}",
            time_calls("bench-renderer", folder, layer_examples()["gaussian-blur"], recipe),
            {},
        )

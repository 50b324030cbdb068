"""Kernels alone, by CUDA events, beside NPP, CUB and a copy. Ours run in the bands in which pixels
come from GIMP, and "resident": as on a picture that the card has decoded."""

import os
import re
import subprocess
from contextlib import ExitStack
from functools import partial

import numpy as np

from accuracy import assert_agrees, stated_bound
from cases import COLUMNS, ROWS, WIDTH, blurs, margin_of, picture, reference
from driver import Engine
from harness import BUILD
from pictures import DTYPES, kernel_text, to_unit
from registry import layer_examples
from rows import make_row, take_turns

PROGRAM = BUILD / "tests/bench/bench-kernels"
ROUNDS = 3
# A block's shared memory on desktop cards, in KB.
CAPS = 99, 64
MATRIX = "color-matrix matrix='1.1 0 0; 0 1 0; 0 0 0.9'"
TONES = "levels in-low=0.05 gamma=1.2 curves points='0 0; 0.4 0.5; 1 1'"
DEVELOP = (
    "develop exposure=0.2 temperature=0.1 tint=0.1 highlights=-0.6 shadows=0.6 clarity=0.4 "
    "dehaze=0.2 vibrance=0.4 vignette=0.3 grain=0.2 white-balance=auto"
)
ALONE = [
    "subtract-background radius=50",
    "median radius=2",
    "median radius=3",
    "median radius=20",
    MATRIX,
    f"{MATRIX} median radius=1",
    f"{MATRIX} median radius=2 shape=square",
    "motion-blur length=50 angle=30",
    "motion-blur length=1000",
    "motion-blur length=1000 angle=30",
    "motion-blur kind=zoom",
    "gaussian-blur sigma=32",
    "lens-blur radius=50",
    "lens-blur radius=50 highlights=0.5",
]


class Card:
    """bench-kernels, with the picture in `path` loaded."""

    def __init__(self, path, pixels, cap=None):
        self.pixels, self.result = pixels, path.with_name("result.raw")
        shape = DTYPES.index(pixels.dtype.name), *pixels.shape[::-1]
        self.process = subprocess.Popen(
            [PROGRAM, path, *map(str, shape), self.result],
            env=os.environ | ({"GIMP_CUDA_SHARED_KB": str(cap)} if cap else {}),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.communicate()

    def time(self, check, command, *arguments):
        """A peer that this build lacks has no times."""
        print(command, "", *arguments, file=self.process.stdin, flush=True)
        line = self.process.stdout.readline()
        assert line, "bench-kernels stopped"
        if line.split():
            check(self)
        return [float(word) for word in line.split()]

    def window(self, columns=COLUMNS):
        rows = np.fromfile(self.result, self.pixels.dtype).reshape(ROWS.stop - ROWS.start, -1)
        return rows[:, : WIDTH * self.pixels.shape[2]].reshape(len(rows), WIDTH, -1)[:, columns]


def agrees(wanted, extra=0):
    return lambda card: assert_agrees(card.window(), wanted, extra)


def bilateral(pixels, radius, delta):
    """What NPP's bilateral filter should give. It is as much work as a surface blur."""
    centre = to_unit(pixels[ROWS, COLUMNS])
    sums, totals = np.zeros((2, *centre.shape))
    for dy, dx in np.ndindex(2 * radius + 1, 2 * radius + 1):
        dy, dx = dy - radius, dx - radius
        near = pixels[ROWS.start + dy : ROWS.stop + dy, COLUMNS.start + dx : COLUMNS.stop + dx]
        near = to_unit(near)
        weight = np.exp(-(dx * dx + dy * dy) / (2 * radius) - ((near - centre) / delta) ** 2 / 2)
        sums, totals = sums + weight * near, totals + weight
    return sums / totals


def filters(pixels, folder):
    """Each row's name and recipe, and its peers: a command, and what to hold the result to if that
    is not ours. NPP knows no linear light."""
    copy = {"copy": (["copy"], lambda: to_unit(pixels[ROWS, COLUMNS]))}
    yield "desaturate", "desaturate", copy
    yield "levels, curves and invert", f"{TONES} invert", copy
    yield "levels, curves and saturation", f"{TONES} saturation scale=1.2", copy
    for radius in (1, 2, 3, 5, 50):
        y, x = np.mgrid[-radius : radius + 1, -radius : radius + 1]
        npp = ["npp-erode", len(x), *(np.hypot(x, y) <= radius + 0.5).astype(int).ravel()]
        yield f"erode radius={radius}", f"morphology radius={radius}", {"NPP": (npp, None)}
    for side in (3, 5, 9, 19, 21, 63):
        weights = np.random.default_rng(side).uniform(0, 1, (side, side)).round(3)
        recipe = f"convolve kernel={kernel_text(weights)} space=perceptual"
        npp = ["npp-filter", side, *(weights / weights.sum()).ravel()]
        yield f"convolve {side}x{side}", recipe, {"NPP": (npp, None)}
    for radius in (1, 2, 7):
        side = 2 * radius + 1
        recipe = f"median radius={radius} shape=square"
        yield f"median {side}x{side}", recipe, {"NPP": (["npp-median", side], None)}
    peers = {"NPP": (["npp-bilateral", 10], lambda: bilateral(pixels, 10, 0.2))}
    yield "surface-blur radius=10", "surface-blur radius=10", peers
    others = [
        recipe
        for name, recipe in layer_examples().items()
        if name not in ("desaturate", "surface-blur", "denoise-photo", "develop")
    ]
    for recipe in dict.fromkeys([*ALONE, *blurs(folder)[1], DEVELOP, *others]):
        yield re.sub(r" (matrix|points)='.*'| file=\S+|=\S+png", "", recipe), recipe, {}


def our_runs(cards, right, argument, command="recipe"):
    runs = {name: partial(card.time, right, command, argument) for name, card in cards.items()}
    return runs | {"ours resident": partial(cards["ours"].time, right, f"{command}!", argument)}


def filter_row(cards, cpu, recipe, peers):
    card = cards["ours"]
    margin = margin_of(recipe)
    wanted = reference(cpu, card.pixels, recipe, margin)
    right = agrees(wanted, stated_bound(recipe))
    runs = our_runs(cards, right, recipe)
    for name, (command, its_own) in peers.items():
        runs[name] = partial(card.time, agrees(its_own() if its_own else wanted, 1e-3), *command)
    return take_turns(runs, ROUNDS, 300)


def resize_row(cards, method):
    """NPP knows no linear light, and does not widen its Lanczos kernel, so it is held only to
    showing the same picture."""
    card, recipe = cards["ours"], f"resize width=2048 method={method}"
    with Engine({"GIMP_CUDA_BACKEND": "cpu"}) as cpu:
        wanted = to_unit(cpu.filter(card.pixels, recipe)[682 : 682 + 64])

    def right(card):
        assert_agrees(card.window(np.s_[:2048]), wanted)

    def alike(card):
        assert np.abs(to_unit(card.window(np.s_[:2048])) - wanted).mean() < 0.03

    runs = our_runs(cards, right, recipe)
    peer = partial(card.time, alike, f"npp-{method.rstrip('3')}", 2048)
    return take_turns(runs | {"NPP": peer}, ROUNDS)


def histogram_row(cards, cpu, bins, command):
    pixels = cards["ours"].pixels
    with cpu.new_layer(pixels) as layer:
        wanted = layer.histogram(bins)[0]

    def six(card):
        assert np.array_equal(np.fromfile(card.result).reshape(6, bins), wanted)

    def three(card):
        assert np.array_equal(np.fromfile(card.result, "uint32").reshape(3, bins), wanted[1:4])

    runs = our_runs(cards, six if command == "histogram" else three, bins, command)
    return take_turns(runs | {"CUB": partial(cards["ours"].time, three, "cub", bins)}, ROUNDS)


def noisy(dtype):
    """The photograph with a little grain, so that the low bits of a deep one are not all alike."""
    pixels = picture(dtype)
    if dtype == "uint8":
        return pixels
    return pixels ^ np.random.default_rng(0).integers(0, 256, pixels.shape, dtype)


def run(folder, cpu, only):
    for dtype, bins in (("uint8", 256), ("uint16", 65536)):
        pixels, path = noisy(dtype), folder / "pixels.raw"
        pixels.tofile(path)
        with ExitStack() as running:
            cards = {
                f"ours in {cap} KB"
                if cap
                else "ours": running.enter_context(Card(path, pixels, cap))
                for cap in (None, *CAPS)
            }
            rows = {
                name: partial(histogram_row, cards, cpu, bins, command)
                for name, command in (("histogram", "histogram"), ("histogram of RGB", "colours"))
            }
            for method in ("lanczos3", "box"):
                rows[f"resize to 2048, {method}"] = partial(resize_row, cards, method)
            for name, recipe, peers in filters(pixels, folder):
                rows[name] = partial(filter_row, cards, cpu, recipe, peers)
            for name, measure in rows.items():
                if re.search(only, work := f"{name}, {dtype}"):
                    times = measure()
                    yield make_row(work, times.pop("ours"), times)

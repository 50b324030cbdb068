"""What the user waits for in GIMP 2.10: our plug-in, our operation, their floors and GIMP's own."""

import importlib.util
import re
import subprocess
import time
from contextlib import ExitStack
from functools import partial

import numpy as np

import oracle
from accuracy import assert_agrees, stated_bound
from cases import COLUMNS, ROWS, margin_of, picture, reference
from harness import Gimp
from kernels import PROGRAM
from operations import OperatingGimp, as_operation
from pictures import kernel_text, random_kernel, to_unit
from registry import operation_examples
from rows import make_row, take_turns

RUNS = 5
# Beside the floor, which itself varies by a fifth from call to call.
WARM_RUNS = 9
COPY = "test:copy", {}
WEIGHTS = np.random.default_rng(5).integers(1, 9, (5, 5))
FIVE = f"convolve kernel={kernel_text(WEIGHTS)}"
FIVE_STEPS = (
    "color-matrix matrix='1.1 0 0; 0 1 0; 0 0 0.9' gaussian-blur convolve kernel=sharpen "
    "unsharp-mask desaturate"
)

# The same work as GIMP's procedure, which here takes perceptual values.
AS_GIMP = " space=perceptual"
# Our recipe, and GIMP's procedure with its arguments after the drawable.
PAIRS = {
    "desaturate": ("desaturate", "gimp-drawable-desaturate", 3),
    "convolve 5x5": (
        FIVE + AS_GIMP,
        "plug-in-convmatrix",
        25,
        WEIGHTS.T.ravel().tolist(),
        0,
        WEIGHTS.sum(),
        0,
        5,
        [1, 1, 1, 1, 0],
        0,
    ),
    "equalize": ("equalize", "gimp-drawable-equalize", 1),
    "gaussian-blur sigma=3.2": ("gaussian-blur sigma=3.2" + AS_GIMP, "plug-in-gauss", 10, 10, 0),
    "gaussian-blur sigma=32": ("gaussian-blur sigma=32" + AS_GIMP, "plug-in-gauss", 100, 100, 0),
    "unsharp-mask sigma=3": ("unsharp-mask sigma=3", "plug-in-unsharp-mask", 3, 0.5, 0),
    "median radius=3": ("median radius=3", "plug-in-median-blur", 3, 50),
    "median radius=20": ("median radius=20", "plug-in-median-blur", 20, 50),
    "surface-blur radius=10": ("surface-blur radius=10", "plug-in-sel-gauss", 10, 51),
    "motion-blur length=50": ("motion-blur length=50", "plug-in-mblur", 0, 50, 0, 0, 0),
}
ALONE = {
    "convolve 63x63": f"convolve kernel={random_kernel(63, 63)}",
    "five steps": FIVE_STEPS,
    "denoise": "denoise",
    "denoise-photo": "denoise-photo",
}


def timed(original, work, look=None):
    """The milliseconds of work(layer) on a fresh copy of the image."""
    gimp = original.gimp
    with original.duplicate() as layer:
        # An open image knows its selection's bounds, and a copy does not.
        gimp.call("gimp-selection-bounds", layer.image)
        work(layer)
        ms = gimp.seconds * 1000
        if look:
            gimp.call(
                "gimp-image-crop",
                layer.image,
                COLUMNS.stop - COLUMNS.start,
                ROWS.stop - ROWS.start,
                COLUMNS.start,
                ROWS.start,
            )
            look(layer.get())
    return ms


def floor(layer, write=1):
    return timed(layer, lambda copy: copy.run("test-floor", write))


def operate(layer, operation, look=None):
    return timed(layer, lambda copy: copy.gimp.operate(copy, *operation), look)


def stock(layer, procedure, *args, look=None):
    """GIMP's own filter."""

    def work(copy):
        if procedure.startswith("gimp-"):
            copy.gimp.call(procedure, copy.id, *args)
        else:
            copy.run(procedure, *args)

    return timed(layer, work, look)


def assert_same_work(got, wanted):
    """A peer has conventions of its own. But it must lie within a tenth of the way from our result
    back to the picture."""
    distance = np.abs(to_unit(got) - wanted).mean()
    assert distance < 0.1 * np.abs(to_unit(picture()[ROWS, COLUMNS]) - wanted).mean()


def contest(layer, cpu, pixels, recipe, peers=None):
    """Our plug-in's times, and those of all that it is set beside. A first call of each checks its
    result and warms it up. A peer is a function of a `look` at its result."""
    wanted = reference(cpu, pixels, recipe, None if recipe == "denoise" else margin_of(recipe))
    right = partial(assert_agrees, rounded=wanted, extra=stated_bound(recipe))
    unchanged = partial(assert_agrees, rounded=to_unit(pixels[ROWS, COLUMNS]))
    runs = {
        "ours": (partial(timed, layer, lambda copy: copy.apply(recipe)), right),
        "floor": (partial(timed, layer, lambda copy: copy.run("test-floor", 1)), unchanged),
        "copying operation": (partial(operate, layer, COPY), unchanged),
    }
    if len(oracle.parse(recipe)) == 1:
        runs["our operation"] = partial(operate, layer, as_operation(recipe)), right
    for name, peer in (peers or {}).items():
        runs[name] = peer, partial(assert_same_work, wanted=wanted)
    for run, look in runs.values():
        run(look=look)
    contestants = {name: run for name, (run, _) in runs.items()}
    if "our operation" in runs:
        chunks = []

        def operation():
            ms = runs["our operation"][0]()
            chunks.append(layer.gimp.longest_chunk() * 1000)
            return ms

        contestants["our operation"] = operation
    times = take_turns(contestants, WARM_RUNS)
    if "our operation" in runs:
        times["its longest chunk"] = chunks
    return times.pop("ours"), times


def histogram(layer):
    gimp = layer.gimp

    def five_calls():
        return sum(
            timed(layer, lambda copy: gimp.call("gimp-drawable-histogram", copy.id, channel, 0, 1))
            for channel in (0, 1, 2, 3, 5)
        )

    red = picture()[..., 0]
    assert np.array_equal(layer.histogram(256)[0][1], np.bincount(red.ravel(), minlength=256))
    assert abs(gimp.call("gimp-drawable-histogram", layer.id, 1, 0, 1)[0] - red.mean()) < 1
    contestants = {
        "ours": lambda: timed(layer, lambda copy: copy.histogram(256)),
        "floor": lambda: floor(layer, 0),
        "GIMP": five_calls,
    }
    times = take_turns(contestants, WARM_RUNS, 1000)
    return make_row("histogram", times.pop("ours"), times)


def opencv_denoise():
    """The same patch and search. It weighs patches in its own way, so it is held only to making the
    picture smoother while it stays close."""
    import cv2

    start = time.perf_counter()
    result = cv2.fastNlMeansDenoisingColored(picture(), None, 3, 3, 7, 21)
    ms = (time.perf_counter() - start) * 1000
    before, after = to_unit(picture()[ROWS]), to_unit(result[ROWS])
    assert np.abs(after - before).mean() < 0.02
    assert np.abs(np.diff(after, axis=1)).mean() < 0.98 * np.abs(np.diff(before, axis=1)).mean()
    return ms


def with_opencl(folder):
    """A GIMP whose own filters use OpenCL on NVIDIA's driver."""
    (folder / "icd").mkdir(parents=True)
    (folder / "icd/nvidia.icd").write_text("libnvidia-opencl.so.1\n")
    return Gimp(folder, {"OCL_ICD_VENDORS": folder / "icd"}, gimprc="(use-opencl yes)")


def unless_it_fails(layer, procedure, *args, look=None):
    """GIMP's OpenCL is experimental. After a crash or a wrong result it has no times."""
    if layer.gimp.process.poll() is not None:
        return []
    try:
        return stock(layer, procedure, *args, look=look)
    except AssertionError:
        cause = "a wrong result" if layer.gimp.process.poll() is None else "a crash"
        print(f"GIMP with OpenCL failed in {procedure}: {cause}")
        layer.gimp.close()
        return []


def list_recipes():
    recipes = {name: pair[0] for name, pair in PAIRS.items()} | ALONE
    return recipes | {
        name: recipe
        for name, recipe in operation_examples().items()
        if not any(known.startswith(name) for known in recipes)
    }


def filter_row(folder, layer, cpu, name, recipe, on_gpu, with_peers):
    with ExitStack() as running:
        peers = {}
        if name in PAIRS and with_peers:
            peers["GIMP"] = partial(stock, layer, *PAIRS[name][1:])
        if peers and on_gpu:
            other = running.enter_context(with_opencl(folder / name)).new_layer(picture())
            peers["GIMP, OpenCL"] = partial(unless_it_fails, other, *PAIRS[name][1:])
        times, others = contest(layer, cpu, picture(), recipe, peers)
    if name == "denoise" and on_gpu and with_peers and importlib.util.find_spec("cv2"):
        others["OpenCV"] = [opencv_denoise()]
    return make_row(name, times, others)


def warm(folder, cpu, on_gpu, with_peers, only):
    with OperatingGimp(folder / "warm") as gimp:
        with gimp.new_layer(picture()) as layer:
            if re.search(only, "histogram"):
                yield histogram(layer)
            for name, recipe in list_recipes().items():
                if re.search(only, name):
                    yield filter_row(folder, layer, cpu, name, recipe, on_gpu, with_peers)
        for dtype in ("uint16", "float32") if on_gpu else ():
            if re.search(only, name := f"convolve 5x5, {dtype}"):
                with gimp.new_layer(picture(dtype)) as layer:
                    yield make_row(name, *contest(layer, cpu, picture(dtype), FIVE))


def cold(folder):
    """The first call of a run of GIMP. No other process may hold the card open meanwhile."""
    times = {"ours": [], "floor": [], "floor + context": []}
    for run in range(RUNS):
        with Gimp(folder / f"cold-{run}") as gimp:
            layer = gimp.new_layer(picture())
            times["floor"].append([floor(layer), floor(layer)][1])
            context = float(subprocess.run([PROGRAM], check=True, capture_output=True).stdout)
            times["floor + context"].append(times["floor"][-1] + context)
            times["ours"].append(timed(layer, lambda copy: copy.apply(FIVE)))
    yield make_row("first call, convolve 5x5", times.pop("ours"), times)

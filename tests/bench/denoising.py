"""How well each denoiser does on real photographs, as the mean PSNR in dB.

GC_BENCH_NOISE names a folder of pairs: NAME_real is one exposure, and NAME_mean the mean of many.
Those with one extension are a set. GC_BENCH_PHOTOS names a folder of clean photographs. The peers
are OpenCV, scikit-image, G'MIC and GEGL, each at the strength that is best for the set."""

import functools
import os
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from PIL import Image
from skimage.restoration import denoise_nl_means

from driver import Engine
from pictures import from_unit, psnr, to_unit


def read(path):
    return np.array(Image.open(path).convert("RGB"))


def find(variable, pattern="*"):
    if variable not in os.environ:
        print(f"skipped: {variable} is not set")
        return []
    return sorted(Path(os.environ[variable]).glob(pattern))


def opencv(noisy, strength):
    import cv2

    return cv2.fastNlMeansDenoisingColored(
        noisy[..., ::-1].copy(), None, strength * 200, strength * 300
    )[..., ::-1]


def scikit_image(noisy, strength):
    return from_unit(
        denoise_nl_means(to_unit(noisy), 7, 10, 0.7 * strength, sigma=strength, channel_axis=-1),
        "uint8",
    )


def by_command(noisy, command):
    with tempfile.TemporaryDirectory() as folder:
        Image.fromarray(noisy).save(f"{folder}/in.png", compress_level=1)
        subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)
        return read(f"{folder}/out.png")


def gmic(noisy, strength):
    return by_command(
        noisy, f"gmic v 0 in.png denoise 10,{strength * 255},5,9,1 round cut 0,255 o out.png"
    )


def gimp(noisy, strength):
    """Filters > Enhance > Noise Reduction."""
    rounds = min(max(round(strength * 200), 1), 32)
    return by_command(noisy, f"gegl in.png -o out.png -- gegl:noise-reduction iterations={rounds}")


PEERS = {"GIMP": gimp, "OpenCV": opencv, "scikit-image": scikit_image, "G'MIC": gmic}


def mean_score(results, pairs):
    return round(np.mean([psnr(each, truth) for each, (_, truth) in zip(results, pairs)]), 2)


def best(method, pairs):
    """Climbs in steps of a half, and returns the results at the top."""

    @functools.cache
    def results(step):
        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            return list(pool.map(lambda pair: method(pair[0], 0.02 * 1.5**step), pairs))

    def score(step):
        return mean_score(results(step), pairs)

    step, way = 0, 1 if score(1) > score(0) else -1
    while score(step + way) > score(step):
        step += way
    return results(step)


def compare(cpu, pairs):
    """Each method's results for pairs of a noisy picture and its truth."""
    ours = {
        recipe: [cpu.filter(noisy, recipe) for noisy, _ in pairs]
        for recipe in ("denoise-photo", "denoise")
    }
    peers = {name: best(method, pairs) for name, method in PEERS.items()}
    return {"untouched": [noisy for noisy, _ in pairs]} | ours | peers


def show(row):
    print(row, flush=True)
    return row


def run():
    sets = {}
    for path in find("GC_BENCH_NOISE", "*_real.*"):
        truth = read(path.with_name(path.name.replace("_real", "_mean")))
        sets.setdefault(path.suffix, []).append((read(path), to_unit(truth)))
    with Engine({"GIMP_CUDA_BACKEND": "cpu"}) as cpu:
        for suffix, pairs in sets.items():
            scores = {name: mean_score(each, pairs) for name, each in compare(cpu, pairs).items()}
            yield show({"work": f"{len(pairs)} pairs of {suffix}"} | scores)
        if clean := list(map(read, find("GC_BENCH_PHOTOS"))):
            scores = [psnr(cpu.filter(each, "denoise-photo"), to_unit(each)) for each in clean]
            yield show({"work": "clean photographs", "denoise-photo": np.round(scores, 1).tolist()})

"""upscale beside Pillow's Lanczos, as the mean PSNR in dB, on the photographs in GC_BENCH_PHOTOS.

Each is shrunk by a bicubic filter, perhaps spoilt, and enlarged again."""

import numpy as np
from PIL import Image

from denoising import find, read, show
from driver import Engine
from enlarging import SPOILERS, both_scores


def run():
    photographs = list(map(read, find("GC_BENCH_PHOTOS")))
    jobs = [(2, name) for name in SPOILERS] + [(3, "clean"), (4, "clean")]
    with Engine({"GIMP_CUDA_BACKEND": "cpu"}) as cpu:
        for scale, name in jobs if photographs else []:
            scores = [both_scores(cpu, Image.fromarray(each), scale, name) for each in photographs]
            ours, theirs = np.mean(scores, 0).round(2)
            wins = int(sum(a > b for a, b in scores))
            yield show(
                {"work": f"{scale}x, {name}", "upscale": ours, "Lanczos": theirs, "wins": wins}
            )

"""How well each denoiser does on simulated cameras, as the mean PSNR in dB.

It needs Debian's mate-backgrounds, for photographs beside scikit-image's; OpenCV; and G'MIC. Every
peer is given, for each picture, the best of several strengths, which only the truth can tell."""

import subprocess
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image
from skimage.restoration import denoise_nl_means

from camera import CAMERAS
from driver import Engine
from pictures import from_unit, photo, to_unit

SIDE = 384
BACKGROUNDS = Path("/usr/share/backgrounds/mate/nature")
NATURE = ["Aqua", "Dune", "Garden", "LadyBird", "RainDrops", "Storm", "TwoWings", "Wood"]


def photographs():
    for name in ("astronaut", "chelsea", "coffee", "rocket"):
        yield photo(SIDE, SIDE, name)
    for name in NATURE:
        image = Image.open(BACKGROUNDS / f"{name}.jpg").convert("RGB").reduce(2)
        left, top = (image.width - SIDE) // 2, (image.height - SIDE) // 2
        yield np.array(image.crop((left, top, left + SIDE, top + SIDE)))


def psnr(result, truth):
    return -10 * np.log10(np.mean((to_unit(result) - truth) ** 2) + 1e-12)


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


def gmic(noisy, strength):
    with tempfile.TemporaryDirectory() as folder:
        Image.fromarray(noisy).save(f"{folder}/in.png")
        command = [
            "gmic",
            "v",
            "0",
            "in.png",
            "denoise",
            f"10,{strength * 255},5,9,1",
            "round",
            "cut",
            "0,255",
            "o",
            "out.png",
        ]
        subprocess.run(command, cwd=folder, check=True)
        return np.array(Image.open(f"{folder}/out.png"))


def best(method, noisy, truth):
    """Climbs from the noise's true size, in steps of a quarter."""
    tried = {}

    def score(step):
        if step not in tried:
            tried[step] = method(noisy, (to_unit(noisy) - truth).std() * 1.25**step)
        return psnr(tried[step], truth)

    step, way = 0, 1 if score(1) > score(0) else -1
    while abs(step) < 12 and score(step + way) > score(step):
        step += way
    return tried[step]


def results(cpu, noisy, truth):
    return {
        "untouched": noisy,
        "denoise-photo": cpu.filter(noisy, "denoise-photo"),
        "denoise": cpu.filter(noisy, "denoise"),
        "denoise, best strength": best(
            lambda pixels, s: cpu.filter(pixels, f"denoise strength={s}"), noisy, truth
        ),
        "OpenCV": best(opencv, noisy, truth),
        "scikit-image": best(scikit_image, noisy, truth),
        "G'MIC": best(gmic, noisy, truth),
    }


def show(row):
    print(row, flush=True)
    return row


def run():
    with Engine({"GIMP_CUDA_BACKEND": "cpu"}) as cpu:
        clean = [
            psnr(cpu.filter(pixels, "denoise-photo"), to_unit(pixels)) for pixels in photographs()
        ]
        yield show({"work": "clean photographs", "denoise-photo": np.round(clean, 1).tolist()})
        for name, camera in CAMERAS.items():
            scores = []
            for seed, pixels in enumerate(photographs()):
                noisy, truth = camera.shoot(pixels, seed)
                scores.append(
                    {key: psnr(each, truth) for key, each in results(cpu, noisy, truth).items()}
                )
            means = {key: round(np.mean([each[key] for each in scores]), 2) for key in scores[0]}
            yield show({"work": name} | means)

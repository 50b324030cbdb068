"""Scores upscale and Pillow's Lanczos, by shrinking a photograph and enlarging it again."""

import io

import numpy as np
from PIL import Image, ImageFilter

from pictures import from_unit, psnr, to_unit


def as_jpeg(image):
    file = io.BytesIO()
    image.save(file, "JPEG", quality=70)
    return Image.open(file)


def with_noise(image):
    values = to_unit(np.array(image))
    noise = np.random.default_rng(0).normal(0, 0.02, values.shape)
    return Image.fromarray(from_unit(values + noise, "uint8"))


SPOILERS = {
    "clean": lambda image: image,
    "soft": lambda image: image.filter(ImageFilter.GaussianBlur(0.7)),
    "noisy": with_noise,
    "JPEG": as_jpeg,
}


def both_scores(engine, image, scale, spoiler="clean"):
    truth = image.crop((0, 0, *(side - side % 12 for side in image.size)))
    small = truth.resize([round(side / scale) for side in truth.size], Image.BICUBIC)
    small = SPOILERS[spoiler](small)
    ours = engine.filter(np.array(small), f"upscale scale={scale}")
    theirs = np.array(small.resize(truth.size, Image.LANCZOS))
    return [psnr(each, to_unit(np.array(truth))) for each in (ours, theirs)]

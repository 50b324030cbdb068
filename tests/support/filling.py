"""Scores a filled hole against what was there."""

import numpy as np
from PIL import Image
from scipy import ndimage

from pictures import to_unit


def blur(values, sigma):
    return ndimage.gaussian_filter(values, (sigma, sigma, 0))


def merit(result, truth, hole):
    """The PSNR in the hole after a blur, less 6 dB for each halving or doubling of fine detail."""
    rows, columns = np.nonzero(hole)
    near = np.s_[
        max(rows.min() - 20, 0) : rows.max() + 20, max(columns.min() - 20, 0) : columns.max() + 20
    ]
    result, truth, hole = to_unit(result[near]), to_unit(truth[near]), hole[near]
    error = np.mean(blur(result - truth, 4)[hole] ** 2)
    ours, theirs = ((each - blur(each, 1.5))[hole].std() + 1e-6 for each in (result, truth))
    return -10 * np.log10(error + 1e-10) - 6 * abs(np.log2(ours / theirs))


def box_hole(shape, x, y, width, height):
    hole = np.zeros(shape[:2], bool)
    hole[y : y + height, x : x + width] = True
    return hole


def random_hole(shape, seed, width=110, height=80):
    rng = np.random.default_rng(seed)
    x, y = rng.integers(20, shape[1] - width - 20), rng.integers(20, shape[0] - height - 20)
    return box_hole(shape, x, y, width, height)


def save_mask(path, levels):
    Image.fromarray(levels * np.uint8(255) if levels.dtype == bool else levels).save(path)
    return path


def remove(engine, folder, pixels, hole, options="", linear=False):
    """What lay in the hole is wiped out first."""
    wiped = np.where(hole[..., None], pixels.dtype.type(0), pixels)
    mask = save_mask(folder / "hole.png", hole)
    return engine.filter(wiped, f"remove-object mask={mask} {options}", linear)

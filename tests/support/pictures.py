"""Test pictures: generated, or taken from scikit-image's public-domain samples."""

import numpy as np

DTYPES = ["uint8", "uint16", "uint32", "float16", "float32", "float64"]


def to_unit(pixels):
    """As float64, where 1 is white."""
    top = np.iinfo(pixels.dtype).max if pixels.dtype.kind == "u" else 1
    return pixels.astype(np.float64) / top


def from_unit(values, dtype):
    if np.dtype(dtype).kind != "u":
        return np.asarray(values).astype(dtype)
    return np.rint(np.clip(np.nan_to_num(values), 0, 1) * np.iinfo(dtype).max).astype(dtype)


def noise(height, width, channels=3, dtype="uint8", seed=0):
    return from_unit(np.random.default_rng(seed).random((height, width, channels)), dtype)


def scene(height, width, channels=3, dtype="uint8", seed=0):
    """Ramps, hard edges, black, white and noise. Alpha has opaque, mixed and empty parts."""
    rng = np.random.default_rng(seed)
    y, x = np.mgrid[:height, :width]
    planes = np.stack([x / width, y / height, (x // 17 + y // 23) % 2], axis=-1)
    values = np.clip(0.9 * planes + rng.normal(0.05, 0.06, planes.shape), 0, 1)
    values[height // 8 : height // 4, width // 8 : width // 3] = 0
    values[height // 4 : height // 3, width // 8 : width // 3] = 1
    values = values[..., : 1 if channels < 3 else 3]
    if channels % 2 == 0:
        alpha = np.where(y > 0.55 * height, rng.random((height, width)), 1.0)
        alpha[(x > 0.7 * width) & (y > 0.7 * height)] = 0
        values = np.dstack([values, alpha])
    return from_unit(values, dtype)


def photo(height=None, width=None, name="astronaut"):
    """An 8-bit RGB photograph, mirrored out to any size."""
    import skimage.data

    pixels = getattr(skimage.data, name)()
    height, width = height or pixels.shape[0], width or pixels.shape[1]
    more = [(0, max(0, want - have)) for want, have in zip((height, width, 3), pixels.shape)]
    return np.ascontiguousarray(np.pad(pixels, more, mode="symmetric")[:height, :width])


def kernel_text(weights):
    return "'" + "; ".join(" ".join(map(repr, row)) for row in np.asarray(weights).tolist()) + "'"


def random_kernel(height, width, low=0.0, seed=0):
    """As a recipe's value. It is not separable."""
    return kernel_text(np.random.default_rng(seed).uniform(low, 1, (height, width)).round(3))


def psnr(result, truth):
    """In dB. `truth` is from 0 to 1."""
    return -10 * np.log10(np.mean((to_unit(result) - truth) ** 2) + 1e-12)


def grainy(height, width, channels=3, dtype="uint8", sigma=0.04):
    """A photograph with white noise. With alpha, it fades in from a hidden top."""
    values = to_unit(photo(height + 100, width + 150)[100:, 150:, : 1 if channels < 3 else 3])
    values = values + np.random.default_rng(0).normal(0, sigma, values.shape)
    if channels % 2 == 0:
        values = np.dstack(
            [values, np.clip(np.arange(height)[:, None] / 9 + np.zeros(width) - 1, 0, 1)]
        )
    return from_unit(values, dtype)

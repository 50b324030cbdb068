"""The oracles of the steps that finish a job. SciPy and scikit-image do the work where they can."""

from dataclasses import replace

import numpy as np
from PIL import Image
from scipy import ndimage
from scipy.interpolate import CubicHermiteSpline
from skimage import filters, restoration

from layer import LUMA, case, decode, encode
from samples import sample


def in_channels(layer, rgb, channels):
    return replace(
        layer, rgb=np.where([layer.grey or c in channels for c in "rgb"], rgb, layer.rgb)
    )


@case("in-low=0.1 in-high=0.8 gamma=0.7 out-low=0.05 out-high=0.9")
def levels(
    layer,
    in_low=0,
    in_high=1,
    gamma=1,
    out_low=0,
    out_high=1,
    clamp="false",
    channels="rgb",
    space="perceptual",
):
    layer = layer.in_space(space)
    t = (layer.rgb - in_low) / (in_high - in_low)
    t = np.clip(t, 0, 1) if clamp == "true" else t
    t = np.where(t > 0, np.abs(t) ** (1 / gamma), t)
    return in_channels(layer, out_low + (out_high - out_low) * t, channels)


@case("points='0 0; 0.2 0.12; 0.8 0.9; 1 1'")
def curves(layer, points, channels="rgb", space="perceptual"):
    """For three points or more, on levels of 255. test_against_gimp.py has others."""
    x, y = np.array([row.split() for row in points.split(";")], float).T
    inner = (y[2:] - y[:-2]) / (x[2:] - x[:-2])
    ends = (3 * (np.diff(y) / np.diff(x))[[0, -1]] - inner[[0, -1]]) / 2
    at = np.linspace(0, 1, 256)
    samples = CubicHermiteSpline(x, y, [ends[0], *inner, ends[1]])(np.clip(at, x[0], x[-1]))
    layer = layer.in_space(space)
    return in_channels(layer, np.interp(layer.rgb, at, np.clip(samples, 0, 1)), channels)


def look_up(cube, rgb):
    """Tetrahedral interpolation: a walk across the cell, along the largest fraction first."""
    place = np.clip(rgb, 0, 1) * (len(cube) - 1)
    corner = np.minimum(place.astype(int), len(cube) - 2)
    fractions = place - corner
    result = last = cube[corner[..., 2], corner[..., 1], corner[..., 0]]
    for axis in np.moveaxis(np.argsort(-fractions), -1, 0):
        corner = corner + np.eye(3, dtype=int)[axis]
        here = cube[corner[..., 2], corner[..., 1], corner[..., 0]]
        result = result + (here - last) * np.take_along_axis(fractions, axis[..., None], -1)
        last = here
    return result


@case(f"file={sample('warm.cube')}")
@case(f"file={sample('fade.cube')}", variant="1d")
def lut(layer, file, channels="rgb", space="perceptual"):
    layer, points = layer.in_space(space), np.loadtxt(file, skiprows=1)
    if "3D" in open(file).readline():
        rgb = look_up(points.reshape([round(len(points) ** (1 / 3))] * 3 + [3]), layer.rgb)
    else:
        at = np.linspace(0, 1, len(points))
        rgb = np.dstack([np.interp(layer.rgb[..., c], at, points[:, c]) for c in range(3)])
    return in_channels(layer, np.dstack([rgb @ LUMA] * 3) if layer.grey else rgb, channels)


@case("scale=0.6")
def saturation(layer, scale=1):
    layer = layer.in_space("linear")
    return replace(layer, rgb=layer.rgb * scale + (layer.rgb @ LUMA)[..., None] * (1 - scale))


@case()
def invert(layer, channels="rgb", space="perceptual"):
    layer = layer.in_space(space)
    return in_channels(layer, 1 - layer.rgb, channels)


@case("level=0.43")
def threshold(layer, level=None, space="perceptual"):
    luma, layer = layer.in_space("perceptual").rgb @ LUMA, layer.in_space(space)
    if level is None:
        values, index = np.unique(luma, return_inverse=True)
        weights = np.bincount(index.ravel(), (layer.alpha * layer.selection).ravel())
        values, weights = values[weights > 0], weights[weights > 0]
        level = filters.threshold_otsu(hist=(weights, decode(values) if layer.linear else values))
    white = luma > (encode(level) if layer.linear else level) + 1e-12
    return replace(layer, rgb=np.dstack([white * 1.0] * 3))


@case(f"file={sample('reference.png')}")
def match_histogram(layer, file, channels="rgb"):
    """With weights, which scikit-image's has not. test_finishing.py holds it to that one too."""
    layer, reference = layer.in_space("perceptual"), np.array(Image.open(file)) / 255
    if layer.grey:
        reference = np.dstack([np.rint(reference @ LUMA * 65535) / 65535] * 3)
    colours = []
    for c in range(3):
        index = np.unique(layer.rgb[..., c], return_inverse=True)[1].ravel()
        shares = np.bincount(index, (layer.alpha * layer.selection).ravel()).cumsum()
        values, counts = np.unique(reference[..., c], return_counts=True)
        matched = np.interp(shares / shares[-1], counts.cumsum() / counts.sum(), values)
        colours.append(matched[index].reshape(layer.rgb.shape[:2]))
    return in_channels(layer, np.dstack(colours), channels)


@case("operation=open radius=2", reach=4)
@case("operation=gradient radius=5 shape=square", reach=5, variant="square")
def morphology(layer, operation="erode", radius=3, shape="circle", border="extend", space="stored"):
    layer, r = layer.in_space(space), int(radius)
    y, x = np.mgrid[-r : r + 1, -r : r + 1]
    window = (x * x + y * y <= (r + 0.5) ** 2) | (shape == "square")

    def erode(rgb):
        seen = np.where(layer.alpha == 0, np.inf, rgb)
        outside = {"constant_values": np.inf if layer.has_alpha else 0}
        mode = {"extend": "edge", "mirror": "symmetric", "wrap": "wrap"}.get(border, "constant")
        padded = np.pad(
            seen, [(r, r), (r, r), (0, 0)], mode, **(outside if mode == "constant" else {})
        )
        least = ndimage.grey_erosion(padded, footprint=window[..., None])
        return np.where(layer.alpha == 0, rgb, least[r : r + len(rgb), r : r + rgb.shape[1]])

    def dilate(rgb):
        return -erode(-rgb)

    result = {
        "erode": erode,
        "dilate": dilate,
        "open": lambda rgb: dilate(erode(rgb)),
        "close": lambda rgb: erode(dilate(rgb)),
        "top-hat": lambda rgb: rgb - dilate(erode(rgb)),
        "black-hat": lambda rgb: erode(dilate(rgb)) - rgb,
        "gradient": lambda rgb: dilate(rgb) - erode(rgb),
    }[operation](layer.rgb)
    return replace(layer, rgb=result)


@case("radius=6 height=0.2", reach=6)
def subtract_background(layer, radius=50, light="false", height=None, space="stored"):
    layer, r = layer.in_space(space), int(radius)
    unit = r / height if height else layer.steps
    rgb = 1 - layer.rgb if light == "true" else layer.rgb
    planes = np.moveaxis(np.where(layer.alpha == 0, 1e30, rgb * unit), -1, 0)
    rgb = (
        rgb
        - np.dstack([restoration.rolling_ball(plane.copy(), radius=r) for plane in planes]) / unit
    )
    return replace(
        layer, rgb=np.where(layer.alpha == 0, layer.rgb, 1 - rgb if light == "true" else rgb)
    )

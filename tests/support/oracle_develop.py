"""The oracles of develop and watermark, from docs/developing.md and the reference page."""

from dataclasses import replace

import numpy as np
from PIL import Image
from scipy import ndimage

from layer import LUMA, case
from pictures import from_unit, to_unit
from samples import sample

LEVELS = np.arange(29) / 2 - 9


def mitchell_matrix(inputs, outputs):
    """Pillow has no such filter. Mitchell and Netravali's cubic, with B = C = 1/3."""
    step = inputs / outputs
    d = np.abs(np.arange(inputs) + 0.5 - (np.arange(outputs)[:, None] + 0.5) * step) / max(step, 1)
    near, far = np.polyval([7, -12, 0, 16 / 3], d), np.polyval([-7 / 3, 12, -20, 32 / 3], d)
    weights = np.where(d < 1, near, np.where(d < 2, far, 0))
    return weights / weights.sum(1, keepdims=True)


def scaled(values, down, across):
    return np.einsum("xi,yic->yxc", across, np.tensordot(down, values, 1), optimize=True)


def overview(layer):
    """Linear colours and their weights. It is held in the layer's own format."""
    shape = layer.rgb.shape[:2]
    if max(shape) > 256:
        layer = layer.in_space("perceptual")
        matrices = (mitchell_matrix(n, -(-n * 256 // max(shape))) for n in shape)
        sums = scaled(layer.premultiplied(), *matrices)
        layer = replace(
            layer,
            rgb=sums[..., :3] / np.maximum(sums[..., 3:], 1e-9),
            alpha=sums[..., 3:].clip(0, 1),
        )
    layer = layer.in_space("stored")
    if layer.dtype and layer.dtype.name in ("uint8", "uint16", "float16"):
        rgb, alpha = (to_unit(from_unit(each, layer.dtype)) for each in (layer.rgb, layer.alpha))
        layer = replace(layer, rgb=rgb, alpha=alpha)
    counts = (layer.alpha > 0) & np.isfinite(layer.rgb.sum(2, keepdims=True))
    return np.where(counts, layer.in_space("linear").rgb, 0), (layer.alpha * counts)[..., 0]


def level(light):
    return np.log2(np.fmax(light, 0) + 2**-9)


def bell(x, sigma):
    return np.exp(-0.5 * (x / sigma) ** 2)


class Grid:
    """How many pixels of the overview lie at each level, round each place."""

    def __init__(self, shape, levels, weights):
        self.sides = np.array(shape) * 32 / max(shape)
        tents = [
            np.fmax(1 - np.abs(at[:, None] - np.arange(np.ceil(side) + 1)), 0)
            for at, side in zip(self.places(levels), self.sides)
        ]
        bins = np.fmax(1 - 2 * np.abs(levels.clip(-9, 5)[..., None] - LEVELS), 0)
        counts = scaled(bins * weights[..., None], tents[0].T, tents[1].T)
        views = [
            ndimage.gaussian_filter(counts, (s, s, 0), mode="constant", truncate=3) for s in (1, 3)
        ]
        self.shares = sum(view / (view.sum(2, keepdims=True) + 1e-11) for view in views) / 2

    def places(self, levels):
        return [(np.arange(n) + 0.5) * side / n for n, side in zip(levels.shape, self.sides)]

    def read(self, table, levels):
        at = [*np.meshgrid(*self.places(levels), indexing="ij"), (levels.clip(-9, 5) + 9) * 2]
        return ndimage.map_coordinates(table, at, order=1, mode="nearest")


DARKER = LEVELS - LEVELS[:, None]


def dehazed(rgb, small, weights, amount):
    haze = small.min(2) * weights
    share = weights * 2 ** (16 * (haze / max(haze.max(), 1e-6) - 1))
    air = 1.1 * np.tensordot(share, small, 2) / (share.sum() + 1e-30)
    air = np.maximum(air, max(0.6 * air.max(), 1e-3))
    grid = Grid(rgb.shape[:2], level((small / air).min(2)), weights)
    like = (DARKER >= 0) * (bell(DARKER - 0.5, 0.7) + 0.001)
    table = grid.shares @ (like * (DARKER - 0.5).clip(0)) / (grid.shares @ like + 1e-4)
    for each in (rgb, small):
        dark = (each / air).min(2)
        veil = (dark / 2 ** grid.read(table, level(dark))).clip(0, 1)[..., None]
        left = 1 - 0.96 * amount * (2 - amount) * (veil - 0.2 * veil**3)
        gain = 1 + amount * (0.15 + 0.45 * veil) if amount < 0 else 1 / left
        yield air + (each - air) * gain


@case(
    "exposure=0.3 temperature=0.2 tint=-0.1 highlights=-0.6 shadows=0.6 clarity=0.4 "
    "dehaze=0.3 vibrance=0.4 vignette=0.3"
)
def develop(
    layer,
    exposure=0,
    temperature=0,
    tint=0,
    highlights=0,
    shadows=0,
    clarity=0,
    dehaze=0,
    vibrance=0,
    vignette=0,
):
    """Grain and automatic white balance are tested by their properties."""
    gains = 2 ** (np.array([0.8 * temperature, -0.5 * tint, -0.8 * temperature]) * (not layer.grey))
    gains *= 2**exposure / (gains @ LUMA)
    small, weights = overview(layer)
    layer = layer.in_space("linear")
    rgb, small = layer.rgb * gains, small * gains
    if dehaze:
        rgb, small = dehazed(rgb, small, weights, dehaze)
    grid, own = Grid(rgb.shape[:2], level(small @ LUMA), weights), level(rgb @ LUMA)
    detail = grid.read(grid.shares @ (DARKER * bell(DARKER, 0.7)), own)
    base = own - detail
    root = 2 ** (base.clip(None, 0) / 2)
    v, u = ((np.arange(n) + 0.5) * 2 / n - 1 for n in own.shape)
    far = (u**2 + v[:, None] ** 2) / 2
    stops = 2.3 * shadows * (1 - root / 0.75).clip(0) ** 2 + 0.5 * highlights * (
        root**3 + base.clip(0)
    )
    rgb = (
        rgb
        * 2
        ** (stops + 0.7 * clarity * detail - 1.5 * vignette * far**2 * (3 - 2 * far))[..., None]
    )

    luma, most, span = rgb @ LUMA, rgb.max(2), np.ptp(rgb, 2)
    saturation = (span / (most + 1e-6)).clip(0, 1)
    skin = (4 * -np.diff(rgb).max(2) / (span + 1e-6)).clip(0, 1)
    chroma = 1 + vibrance * (
        1 - saturation / 4 if vibrance < 0 else (1 - saturation) * (1 - 0.75 * skin)
    )
    if layer.dtype and layer.dtype.kind == "u":
        chroma = np.minimum(chroma, (1 - luma).clip(0) / np.maximum(most - luma, 1e-12))
    return replace(layer, rgb=luma[..., None] + (rgb - luma[..., None]) * chroma[..., None])


POSITIONS = "top-left top top-right left center right bottom-left bottom bottom-right".split()


@case(f"file={sample('logo.png')} size=0.6")
def watermark(layer, file, position="bottom-right", size=0.3, margin=0.03):
    mark, shape = to_unit(np.array(Image.open(file).convert("RGBA"))), np.array(layer.rgb.shape[:2])
    mark[..., :3] = mark[..., 3:] * (
        (mark[..., :3] @ LUMA)[..., None] if layer.grey else mark[..., :3]
    )
    gap, own = int(margin * shape.min() + 0.5), np.array(mark.shape[:2])
    room = shape - 2 * gap
    h, w = sides = (
        (own * min(size * shape.min() / own.max(), *(room / own)) + 0.5).astype(int).clip(1)
    )
    top, left = gap + ((room - sides) * divmod(POSITIONS.index(position), 3) / 2).astype(int)
    planes = [
        Image.fromarray(mark[..., c].astype("float32")).resize((w, h), Image.BILINEAR)
        for c in range(4)
    ]
    over = np.zeros((*shape, 4))
    over[top : top + h, left : left + w] = np.dstack(planes)
    layer = layer.in_space("perceptual")
    return layer.from_sums(over + layer.premultiplied() * (1 - over[..., 3:]))

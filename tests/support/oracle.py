"""What each filter must give, in float64, written from the reference page and not from the C.

A filter's `@case` has it run in every format, under every border and through every pitfall."""

import inspect
import math
import shlex
from dataclasses import replace

import numpy as np
from scipy import ndimage, signal

import oracle_develop  # noqa: F401
import oracle_finishing  # noqa: F401
from layer import FILTERS, LUMA, Layer, case, decode, encode, pad  # noqa: F401
from pictures import kernel_text, random_kernel

NAMED = {"emboss": "-2 -1 0; -1 1 1; 0 1 2", "sharpen": "0 -1 0; -1 5 -1; 0 -1 0"}


def correlate(values, weights, border, origin=None):
    h, w = weights.shape
    oy, ox = origin or ((h - 1) // 2, (w - 1) // 2)
    padded = pad(values, border, oy, h - 1 - oy, ox, w - 1 - ox)
    if weights.size > 121 and min(h, w) > 1:
        return signal.fftconvolve(padded, weights[::-1, ::-1, None], "valid", axes=(0, 1))
    rows, columns = values.shape[:2]
    return sum(weights[y, x] * padded[y : y + rows, x : x + columns] for y, x in np.ndindex(h, w))


def matrix_of(text):
    return np.array([row.split() for row in NAMED.get(str(text), str(text)).split(";")], float)


def bell(sigma, reach):
    x = np.arange(-math.ceil(reach * sigma), math.ceil(reach * sigma) + 1)
    weights = np.exp(-0.5 * (x / (sigma or 1)) ** 2)
    return weights / weights.sum()


def gaussian(values, sigma_x, sigma_y, border, reach=5):
    across = correlate(values, bell(sigma_x, reach)[None], border)
    return correlate(across, bell(sigma_y, reach)[:, None], border)


@case()
def desaturate(layer, mode="luminance", red=0.21, green=0.71, blue=0.07):
    layer = layer.in_space("linear" if mode == "luminance" else "perceptual")
    most, least = layer.rgb.max(2), layer.rgb.min(2)
    grey = {
        "luminance": layer.rgb @ LUMA,
        "luma": layer.rgb @ LUMA,
        "value": most,
        "lightness": (most + least) / 2,
        "average": layer.rgb.mean(2),
        "custom": layer.rgb @ [red, green, blue] / (red + green + blue),
    }[mode]
    return replace(layer, rgb=np.dstack([grey] * 3))


@case("kernel='1 2 1; 2 4 2'", reach=1)
@case(f"kernel={random_kernel(5, 5)}", reach=2, variant="5x5")
@case(f"kernel={random_kernel(11, 9, -0.3)}", reach=5, variant="direct")
@case(f"kernel={kernel_text(np.outer(range(1, 13), range(1, 18)))}", reach=8, variant="separable")
@case(f"kernel={random_kernel(33, 40)}", reach=20, variant="fft")
def convolve(
    layer,
    kernel,
    divisor=None,
    offset=None,
    flip="false",
    channels="rgb",
    alpha="auto",
    border="extend",
    space="linear",
):
    layer, m, origin = layer.in_space(space), matrix_of(kernel), None
    if flip == "true":
        m, origin = m[::-1, ::-1], (m.shape[0] // 2, m.shape[1] // 2)
    total = 0 if abs(m.sum()) < 1e-9 else m.sum()
    if offset is None:
        offset = 0 if divisor is not None or total > 0 else 1 if total < 0 else 0.5
    divisor = (abs(total) or 1) if divisor is None else divisor
    if alpha == "auto":
        alpha = "weighted" if total > 0 and m.min() >= 0 else "keep"
    if alpha == "weighted":
        sums = correlate(layer.premultiplied(), m / total, border, origin)
        result = layer.from_sums(sums, total / divisor, offset)
    else:
        sums = correlate(np.dstack([layer.rgb, layer.alpha]), m, border, origin) / divisor + offset
        filtered = alpha == "separate" and layer.has_alpha
        result = replace(layer, rgb=sums[..., :3], alpha=sums[..., 3:] if filtered else layer.alpha)
    chosen = [layer.grey or letter in channels for letter in "rgb"]
    return replace(result, rgb=np.where(chosen, result.rgb, layer.rgb))


def levels_of(layer):
    """Each colour's perceptual level, and the levels' weights."""
    n, rgb = layer.levels or 65536, np.clip(layer.in_space("perceptual").rgb, 0, 1)
    levels = (np.rint(rgb * (n - 1)) if layer.levels else np.minimum(rgb * n, n - 1)).astype(int)
    weights = (layer.alpha * layer.selection).ravel()
    return levels, [np.bincount(levels[..., c].ravel(), weights, n) for c in range(3)]


@case()
def equalize(layer):
    levels, counts = levels_of(layer)
    layer = layer.in_space("perceptual")
    if layer.levels == 256:
        levels = np.floor(layer.rgb * 255 + 1e-6).astype(int)
    colours = [
        (np.cumsum(counts[c]) / counts[c].sum())[levels[..., c]]
        if np.count_nonzero(counts[c]) > 1
        else layer.rgb[..., c]
        for c in range(3)
    ]
    return replace(layer, rgb=np.dstack(colours))


@case("clip=20")
def stretch(layer, clip=0.6, space="perceptual"):
    def clipped(counts):
        distances = np.abs(np.concatenate([[0], np.cumsum(counts)]) / counts.sum() - clip / 100)
        rises = np.flatnonzero(np.diff(distances)[int(clip > 0) :] > 0)
        return rises[0] + (clip > 0) if rises.size else 0

    def ends_of(counts):
        used = np.flatnonzero(counts)
        if used.size < 2:
            return 0, counts.size - 1
        low, high = clipped(counts), counts.size - 1 - clipped(counts[::-1])
        return (low, high) if low < high else (used[0], used[-1])

    ends = np.array([ends_of(c) for c in levels_of(layer)[1]]) / ((layer.levels or 65536) - 1)
    layer = layer.in_space(space)
    ends = decode(ends) if layer.linear else ends
    return replace(layer, rgb=(layer.rgb - ends[:, 0]) / (ends[:, 1] - ends[:, 0]))


@case("sigma=2.5", reach=13)
@case("sigma=16", reach=96, variant="wide")
def gaussian_blur(layer, sigma=1.5, sigma_y=None, border="extend", space="linear"):
    layer = layer.in_space(space)
    return layer.from_sums(
        gaussian(layer.premultiplied(), sigma, sigma if sigma_y is None else sigma_y, border)
    )


@case("sigma=2 amount=0.8", reach=10)
def unsharp_mask(layer, sigma=3, amount=0.5, threshold=0, border="extend", space="linear"):
    layer, mask = layer.in_space(space), 1
    detail = layer.rgb - gaussian_blur(layer, sigma, None, border, space).rgb
    if threshold > 0.0001:
        luma = (2 * np.abs(detail) @ LUMA)[..., None]
        marked = ((encode(luma) if layer.linear else luma) >= threshold) & (layer.alpha != 0)
        mask = gaussian(marked.astype(float), 1, 1, border)
    return replace(layer, rgb=layer.rgb + amount * detail * mask)


@case("radius=2", reach=2)
@case("radius=6 percentile=30", reach=6, variant="large")
def median(layer, radius=3, percentile=50, shape="circle", border="extend"):
    r = int(radius)
    y, x = np.mgrid[-r : r + 1, -r : r + 1]
    window = (x * x + y * y <= (r + 0.5) ** 2) | (shape == "square")
    padded = pad(np.dstack([layer.rgb, layer.alpha]), border, r)
    # NumPy sorts small integers far faster, so each sample is replaced by its rank among all.
    levels, ranks = np.unique(padded, return_inverse=True)
    ranks = ranks.reshape(padded.shape).astype(np.min_scalar_type(len(levels)))
    windows = np.lib.stride_tricks.sliding_window_view(ranks, window.shape, (0, 1))
    weight_of = np.maximum(np.floor(np.clip(np.nan_to_num(levels), 0, 1) * 65535 + 0.5), levels > 0)
    share = np.array([round(percentile * 1000)] * 3 + [50000])[:, None]
    result = np.empty(windows.shape[:3])
    for row, samples in zip(result, windows):
        samples = np.ascontiguousarray(samples[..., window])
        if not layer.has_alpha:
            rank = max(1, -(-samples.shape[-1] * share[0, 0] // 100000))
            row[:] = levels[np.sort(samples, kind="stable")[..., rank - 1]]
            continue
        weights = np.ones(samples.shape, np.int64)
        weights[:, :3] = weight_of[samples[:, 3:]]
        order = samples.argsort(-1, kind="stable")
        running = np.take_along_axis(weights, order, -1).cumsum(-1)
        rank = np.maximum(1, -(-running[..., -1:] * share // 100000))
        chosen = np.take_along_axis(order, (running >= rank).argmax(-1)[..., None], -1)
        values = levels[np.take_along_axis(samples, chosen, -1)]
        row[:] = np.where(running[..., -1:] > 0, values, 0)[..., 0]
    return replace(
        layer, rgb=result[..., :3], alpha=result[..., 3:] if layer.has_alpha else layer.alpha
    )


def shifts(padded, reach):
    """Each (dy, dx) within reach, and the padded values moved by it, less that much padding."""
    h, w = padded.shape[0] - 2 * reach, padded.shape[1] - 2 * reach
    for y, x in np.ndindex(2 * reach + 1, 2 * reach + 1):
        yield y - reach, x - reach, padded[y : y + h, x : x + w]


@case("radius=3.5", reach=3)
def surface_blur(layer, radius=5, max_delta=0.2, border="extend", space="perceptual"):
    layer, sums, total = layer.in_space(space), 0, 0
    for dy, dx, other in shifts(
        pad(np.dstack([layer.rgb, layer.alpha]), border, int(radius)), int(radius)
    ):
        weight = math.exp(-(dx * dx + dy * dy) / (2 * radius)) * (
            other[..., 3:] if layer.has_alpha else 1
        )
        weight = weight * (np.abs(other[..., :3] - layer.rgb) <= max_delta + 1e-6)
        sums, total = sums + weight * other[..., :3], total + weight
    return replace(layer, rgb=np.where(total > 0, sums / np.where(total > 0, total, 1), layer.rgb))


@case("length=9.5 angle=30", reach=6)
def motion_blur(
    layer,
    kind="linear",
    length=10,
    angle=None,
    center_x=0.5,
    center_y=0.5,
    border="extend",
    space="linear",
):
    layer = layer.in_space(space)
    values, (h, w) = layer.premultiplied(), layer.rgb.shape[:2]
    y, x = np.mgrid[:h, :w]
    here, centre = x + 1j * y, center_x * w + 1j * center_y * h
    turn, part = (
        math.radians((kind == "spin") * 5 if angle is None else angle),
        min(length / 256, 1),
    )
    if kind == "linear":
        n = np.full((h, w), math.ceil(length) + 1)
    else:
        size = abs(here - centre) * (1.41 * abs(turn) if kind == "spin" else part) + (
            kind == "zoom"
        )
        n = np.maximum(3, np.ceil(size - 1e-9))
        n = np.where(n > 100, 100 + np.floor(np.sqrt(np.maximum(n - 100, 0))), n)
        n = np.minimum(n, 200) if kind == "zoom" else n
    mode = {
        "extend": "nearest",
        "mirror": "reflect",
        "wrap": "grid-wrap",
        "transparent": "grid-constant",
    }
    sums = 0
    for i in range(int(n.max())):
        at = {
            "linear": lambda: here + length * np.exp(1j * turn) * (i / np.maximum(n - 1, 1) - 0.5),
            "zoom": lambda: here + (centre - here) * part * i / n,
            "spin": lambda: centre + (here - centre) * np.exp(1j * abs(turn) * (0.5 - i / n)),
        }[kind]()
        sums = sums + ((i < n) / n)[..., None] * np.dstack(
            [
                ndimage.map_coordinates(
                    values[..., c], [at.imag, at.real], order=1, mode=mode[border]
                )
                for c in range(4)
            ]
        )
    return layer.from_sums(sums)


def aperture(radius, blades=0, rotation=0):
    r = int(radius + 0.5)
    y, x = np.mgrid[-r : r + 1, -r : r + 1]
    edge = radius + 0.5
    if blades:
        bearing = (np.arctan2(x, -y) - math.radians(rotation)) % (2 * math.pi / blades)
        edge = edge * math.cos(math.pi / blades) / np.cos(bearing - math.pi / blades)
    inside = np.hypot(x, y) <= edge + 1e-9
    return inside / inside.sum()


@case("radius=4.2 highlights=0.5", reach=4)
def lens_blur(
    layer, radius=10, blades=0, rotation=0, highlights=0, border="extend", space="linear"
):
    layer, lens = layer.in_space(space), aperture(radius, blades, rotation)
    weight = 2 ** (
        10
        * highlights
        * np.clip(layer.premultiplied()[..., 3:] != 0, 0, 1)
        * np.clip(layer.rgb @ LUMA, 0, 1)[..., None]
    )
    total = correlate(weight - 1, lens, border) + 1
    return layer.from_sums(correlate(layer.premultiplied() * weight, lens, border) / total)


@case("strength=0.06 patch=5 search=7", reach=5)
@case("strength=0.03 chroma=0.1 patch=3 search=5", reach=3, variant="chroma")
def denoise(layer, strength, patch=7, search=21, border="extend", space="perceptual", chroma=None):
    if chroma is not None and not layer.grey:
        luma, colour = (denoise(layer, s, patch, search, border, space) for s in (strength, chroma))
        return replace(luma, rgb=colour.rgb + ((luma.rgb - colour.rgb) @ LUMA)[..., None])
    layer, p, s = layer.in_space(space), int(patch) // 2, int(search) // 2
    sigma, sums = max(strength, 1e-4), 0
    padded = pad(layer.premultiplied(), border, p + s)
    if not layer.has_alpha:
        padded[..., 3] = 1
    own = padded[s:-s, s:-s]
    inner = np.s_[p : own.shape[0] - p, p : own.shape[1] - p]
    for _, _, other in shifts(padded, s):
        squares = ((other - own)[..., :3] ** 2).mean(2)
        distance = sum(
            share * ndimage.uniform_filter(squares, side)[inner]
            for share, side in ((0.6, int(patch)), (0.4, min(int(patch), 3)))
        )
        weight = np.exp(-np.maximum(distance - 2 * sigma**2, 0) / (0.75 * sigma) ** 2)
        sums = sums + weight[..., None] * other[inner]
    seen = sums[..., 3:] > 1e-30
    return replace(
        layer, rgb=np.where(seen, sums[..., :3] / np.where(seen, sums[..., 3:], 1), layer.rgb)
    )


@case("tiles=3")
def clahe(layer, tiles=8, clip=2):
    layer = layer.in_space("perceptual")
    luma, sizes = layer.rgb @ LUMA, layer.rgb.shape[:2]
    level, knots = np.clip(luma, 0, 1) * 255, np.arange(256)
    low = np.minimum(level.astype(int), 254)
    counts = [min(int(tiles), size) for size in sizes]
    places = [(np.arange(size) + 0.5) * count / size for size, count in zip(sizes, counts)]
    members = [
        (2 * np.arange(size) + 1) * count // (2 * size) for size, count in zip(sizes, counts)
    ]
    widths, mapped = np.r_[0.5, np.ones(254), 0.5] / 255, 0
    for tile in np.ndindex(*counts):
        part = np.ix_(members[0] == tile[0], members[1] == tile[1])
        up, weight, bins = (level - low)[part].ravel(), layer.alpha[part].ravel(), low[part].ravel()
        votes = np.bincount(bins, weight * (1 - up), 256) + np.bincount(bins + 1, weight * up, 256)
        slopes = np.minimum(votes / (votes.sum() or 1) / widths, clip)
        slopes += 1 - slopes @ widths
        curve = np.r_[0, np.cumsum(slopes[1:] + slopes[:-1]) / 2 / 255]
        blend = [
            np.maximum(0, 1 - np.abs(np.clip(place - 0.5, 0, count - 1) - i))
            for place, count, i in zip(places, counts, tile)
        ]
        mapped = mapped + np.outer(*blend) * np.interp(level, knots, curve)
    grey, chroma = (luma + mapped - level / 255)[..., None], layer.rgb - luma[..., None]
    room = np.where(
        chroma > 0,
        np.maximum(layer.rgb.max(2, keepdims=True), 1) - grey,
        np.minimum(layer.rgb.min(2, keepdims=True), 0) - grey,
    )
    fits = np.where(np.abs(chroma) > 1e-12, room / np.where(chroma == 0, 1, chroma), 1)
    return replace(layer, rgb=grey + chroma * np.clip(fits.min(2, keepdims=True), 0, 1))


@case("sigma=1 iterations=4", reach=32)
def deconvolve(layer, sigma=1.5, kernel=None, iterations=20, border="extend", space="linear"):
    layer, lift = layer.in_space(space), 0 if space == "stored" else 0.001

    def blur(values, turned):
        if kernel is None:
            return gaussian(values, sigma, sigma, border, reach=4)
        m = matrix_of(kernel) / matrix_of(kernel).sum()
        origin = (m.shape[0] // 2, m.shape[1] // 2) if turned else None
        return correlate(values, m[::-1, ::-1] if turned else m, border, origin)

    seen = estimate = replace(layer, rgb=np.maximum(layer.rgb, 0) + lift).premultiplied()
    for _ in range(int(iterations)):
        blurred = blur(estimate, False)
        estimate = estimate * blur(
            np.where(blurred > 1e-20, seen / np.maximum(blurred, 1e-20), 0), True
        )
    weight = estimate[..., 3:]
    rgb = np.where(weight > 1e-20, estimate[..., :3] / np.maximum(weight, 1e-20) - lift, layer.rgb)
    return replace(layer, rgb=np.maximum(rgb, 0))


@case("matrix='0.5 0.7 -0.1 0; 0.3 0.5 0.1 0.05; 0.1 0.3 0.1 0.2'")
def color_matrix(layer, matrix="1 0 0; 0 1 0; 0 0 1", space="linear"):
    layer, m = layer.in_space(space), matrix_of(matrix)
    rgb = np.dstack([layer.rgb, np.ones_like(layer.alpha)])[..., : m.shape[1]] @ m.T
    return replace(layer, rgb=np.dstack([rgb @ LUMA] * 3) if layer.grey else rgb)


def parse(recipe):
    """The steps, each a name and its keyword arguments."""
    steps = []
    for word in shlex.split(recipe):
        key, is_value, text = word.partition("=")
        if not is_value:
            steps.append((key, {}))
            continue
        try:
            steps[-1][1][key.replace("-", "_")] = float(text)
        except ValueError:
            steps[-1][1][key.replace("-", "_")] = text
    return steps


def mix(before, after, opacity, stored):
    before, after = (
        each.in_space("stored" if stored else "perceptual") for each in (before, after)
    )
    mixed = before.from_sums(
        before.premultiplied() * (1 - opacity) + after.premultiplied() * opacity
    )
    hidden = before.rgb * (1 - opacity) + after.rgb * opacity
    return replace(mixed, rgb=np.where(mixed.alpha == 0, hidden, mixed.rgb))


def apply(pixels, recipe, linear=False, selection=None):
    """The result where 1 is white, not rounded, clamped or blended through the selection."""
    layer = Layer.of(pixels, linear, selection)
    with np.errstate(invalid="ignore"):
        for name, arguments in parse(recipe):
            if not (name == "desaturate" and layer.grey):
                opacity = arguments.pop("opacity", 1)
                result = FILTERS[name](layer, **arguments)
                if opacity < 1:
                    usual = inspect.signature(FILTERS[name]).parameters.get("space")
                    space = arguments.get("space", usual and usual.default)
                    result = mix(layer, result, opacity, space == "stored")
                layer = replace(result, levels=0)
    return layer.in_space("linear" if linear else "perceptual").values()


def histogram(pixels, bins, linear=False, selection=None):
    """The counts and the statistics of the six channels."""
    layer = Layer.of(pixels, linear, selection).in_space("perceptual")
    rgb = layer.rgb.astype(np.longdouble)
    luma = rgb[..., 1] + (rgb - rgb[..., 1:2]) @ LUMA
    all_counts, all_stats = [], []
    for c, v in enumerate([rgb.max(2), *rgb.transpose(2, 0, 1), layer.alpha, luma]):
        weight = (layer.selection * (1 if c == 4 else np.clip(layer.alpha, 0, 1))).ravel()
        counted = ~np.isnan(v.ravel()) & (weight > 0)
        v, weight = np.clip(v.ravel()[counted], 0, 1).astype(float), weight[counted]
        # An integer level on a bin's edge must not fall short of it by rounding.
        index = np.minimum(v * bins + (1e-11 if layer.levels else 0), bins - 1).astype(int)
        all_counts.append(np.bincount(index, weight, bins))
        order, mean = v.argsort(), np.average(v, weights=weight)
        middle = v[order][np.argmax(weight[order].cumsum() > weight.sum() * (0.5 + 1e-12))]
        deviation = np.average((v - mean) ** 2, weights=weight) ** 0.5
        all_stats.append([weight.sum(), mean, deviation, middle, v.min(), v.max()])
    return np.array(all_counts), np.array(all_stats)

"""The documented bounds, and comparing a result with them."""

import numpy as np

import oracle
from pictures import to_unit

# Of the unrounded value. At 8 bits that is correct rounding, so a store that truncates fails. Then
# 2 levels, and 1e-5 of the range. A half float adds its own rounding.
BOUNDS = {"uint8": 0.51 / 255, "uint16": 2 / 65535, "float16": 1e-5 + 2**-11}


def stated_bound(recipe):
    """What the filters of a recipe state beyond the common bound."""
    bound = 0
    for name, arguments in oracle.parse(recipe):
        if name in ("denoise-photo", "upscale"):
            bound += 0.5 / 255  # each back end's half of what may lie between them
        if name in ("gaussian-blur", "unsharp-mask"):
            wide = max(arguments.get("sigma", 0), arguments.get("sigma_y", 0)) > 10
            bound += wide * 1e-3 * (arguments.get("amount", 0.5) if name == "unsharp-mask" else 1)
    return bound


def assert_close(result, wanted, extra=0, times=1):
    """`wanted` is float64 where 1 is white. The colour of a pixel that cannot be seen is free."""
    if result.dtype.kind == "u":
        wanted = np.clip(wanted, 0, 1)
    assert result.shape == wanted.shape
    error = np.abs(to_unit(result) - wanted)
    if result.shape[2] % 2 == 0:
        error[..., :-1] *= np.abs(wanted[..., -1:]) > max(extra, 1e-6)
    bound = (times * BOUNDS.get(result.dtype.name, 1e-5) + extra) * max(1, np.abs(wanted).max())
    worst = np.unravel_index(np.nan_to_num(error, nan=np.inf).argmax(), error.shape)
    assert error[worst] <= bound * (1 + 1e-9), (
        f"at {worst}: {to_unit(result)[worst[:2]]}, not {wanted[worst[:2]]}; off by "
        f"{error[worst]:.3g} > {bound:.3g}, as {np.sum(~(error <= bound))} samples are"
    )


def assert_agrees(result, rounded, extra=0):
    """The same beside another program's result, which at 8 bits may have rounded the other way."""
    assert_close(result, rounded, extra, times=2 if result.dtype == "uint8" else 1)


_last = {}


def expected(pixels, recipe, linear=False):
    """The oracle's result. The last one is kept, for the next back end."""
    key = pixels.tobytes(), pixels.shape, pixels.dtype, recipe, linear
    if key not in _last:
        _last.clear()
        _last[key] = oracle.apply(pixels, recipe, linear)
    return _last[key]


def check(runner, pixels, recipe, linear=False):
    """Filters with an Engine or a Gimp, and compares with the oracle."""
    result = runner.filter(pixels, recipe, linear)
    assert_close(result, expected(pixels, recipe, linear), stated_bound(recipe))
    return result


def compare_histograms(got, wanted, exact):
    """Each is the counts and the statistics."""
    (counts, stats), (wanted_counts, wanted_stats) = got, wanted
    total = wanted_stats[0, 0]
    if exact:
        assert np.abs(counts - wanted_counts).max() <= 1e-9 * total
    else:
        # The tone curve is in float, so a pixel within 1e-6 of a bin's edge may fall either way.
        moved = np.abs(np.cumsum(counts - wanted_counts, axis=1))
        beside = np.maximum(wanted_counts, np.roll(wanted_counts, -1, axis=1))
        assert np.all(moved <= beside + 1e-6 * total)
        assert np.all(moved.sum(1) <= total * (1e-6 * counts.shape[1] + 1e-5) + 3)
    assert np.abs(stats[:, 0] - wanted_stats[:, 0]).max() <= 1e-6 * total
    assert np.abs(stats - wanted_stats)[:, [1, 2, 4, 5]].max() <= 1e-5
    assert np.abs(stats - wanted_stats)[:, 3].max() <= 1 / 65535

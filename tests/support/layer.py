"""What the oracles share: their registry, and a layer in float64."""

from dataclasses import dataclass, replace

import numpy as np

from pictures import to_unit

LUMA = np.array([0.22248840, 0.71690369, 0.06060791])
PAD = {"extend": "edge", "mirror": "symmetric", "wrap": "wrap", "transparent": "constant"}

FILTERS = {}
CASES = {}


def case(values="", reach=0, variant=None):
    """A filter needs one, and another for each further algorithm behind it. `reach` is how far from
    a pixel it may look with those values."""

    def register(function):
        name = function.__name__.replace("_", "-")
        FILTERS[name] = function
        CASES[f"{name}-{variant}" if variant else name] = f"{name} {values}".strip(), reach
        return function

    return register


def decode(v):
    return np.where(v > 0.04045, ((np.maximum(v, 0.04) + 0.055) / 1.055) ** 2.4, v / 12.92)


def encode(v):
    return np.where(
        v > 0.04045 / 12.92, 1.055 * np.maximum(v, 0.003) ** (1 / 2.4) - 0.055, v * 12.92
    )


@dataclass
class Layer:
    rgb: np.ndarray
    alpha: np.ndarray  # height x width x 1; all 1 on a layer that has none
    has_alpha: bool
    grey: bool
    linear: bool
    levels: int  # 256 or 65536 while the values are a layer's own integers, else 0
    selection: np.ndarray
    stored_linear: bool
    steps: float  # from black to white; floats count as 8 bits do
    dtype: np.dtype = None  # in which it is stored

    @classmethod
    def of(cls, pixels, linear=False, selection=None):
        values, channels = to_unit(pixels), pixels.shape[2]
        ones = np.ones_like(values[..., :1])
        return cls(
            values[..., [0, 0, 0] if channels < 3 else [0, 1, 2]],
            ones if channels % 2 else values[..., -1:],
            channels % 2 == 0,
            channels < 3,
            linear,
            {"uint8": 256, "uint16": 65536}.get(pixels.dtype.name, 0),
            ones if selection is None else selection.reshape(ones.shape),
            linear,
            np.iinfo(pixels.dtype).max if pixels.dtype.kind == "u" else 255,
            pixels.dtype,
        )

    def values(self):
        colours = self.rgb[..., :1] if self.grey else self.rgb
        return np.dstack([colours, self.alpha]) if self.has_alpha else colours

    def in_space(self, space):
        linear = self.stored_linear if space == "stored" else space == "linear"
        rgb = self.rgb if linear == self.linear else (decode if linear else encode)(self.rgb)
        return replace(self, rgb=rgb, linear=linear)

    def premultiplied(self):
        return np.dstack([np.where(self.alpha == 0, 0, self.rgb * self.alpha), self.alpha])

    def from_sums(self, sums, gain=1, offset=0):
        """The layer that a weighted mean of premultiplied() stands for."""
        if not self.has_alpha:
            return replace(self, rgb=sums[..., :3] * gain + offset)
        empty = np.abs(sums[..., 3:]) < 1e-13
        rgb = sums[..., :3] / np.where(empty, 1, sums[..., 3:]) * gain + offset
        return replace(self, rgb=np.where(empty, self.rgb, rgb), alpha=sums[..., 3:] * ~empty)


def pad(values, border, top, bottom=None, left=None, right=None):
    bottom, left, right = (top if n is None else n for n in (bottom, left, right))
    return np.pad(values, [(top, bottom), (left, right), (0, 0)], mode=PAD[border])

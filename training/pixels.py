"""Operations on batches of square pictures, each picture with its own setting.

A filter is a matrix that is applied to the rows and to the columns, and cut off at the edges.
"""

from typing import Callable

import torch
from torch import Tensor

Kernel = Callable[[Tensor], Tensor]


def gaussian(x: Tensor) -> Tensor:
    return (-x * x / 2).exp()


def lanczos(x: Tensor) -> Tensor:
    return torch.sinc(x) * torch.sinc(x / 3) * (x.abs() < 3)


def cubic(x: Tensor, b: Tensor, c: Tensor) -> Tensor:
    """Mitchell and Netravali's family, in which b = 0 and c = 0.5 is the usual "bicubic"."""
    d = x.abs()
    near = ((12 - 9 * b - 6 * c) * d + (12 * b + 6 * c - 18)) * d * d + 6 - 2 * b
    far = (((6 * b + 30 * c) - (b + 6 * c) * d) * d - 12 * b - 48 * c) * d + 8 * b + 24 * c
    return torch.where(d < 1, near, far * (d < 2)) / 6


def distances(step: Tensor, side: int, new_side: int) -> Tensor:
    """From each new pixel to each old one. The new ones lie `step` apart, round the same middle."""
    old = torch.arange(side, device=step.device) - (side - 1) / 2
    new = torch.arange(new_side, device=step.device) - (new_side - 1) / 2
    return old - new[:, None] * step


def weigh(x: Tensor, weights: Tensor) -> Tensor:
    weights = weights / weights.sum(-1, keepdim=True)
    return weights @ x @ weights.transpose(-1, -2)


def blur(x: Tensor, sigma: Tensor) -> Tensor:
    side = x.shape[-1]
    return weigh(x, gaussian(distances(sigma.new_ones(1), side, side) / sigma))


def sharpen(x: Tensor, sigma: Tensor, amount: Tensor) -> Tensor:
    return x + (x - blur(x, sigma)) * amount


def crop(x: Tensor, left: Tensor, top: Tensor, side: int) -> Tensor:
    span = torch.arange(side, device=x.device)
    count, channels = x.shape[:2]
    x = x.gather(2, (top.view(-1, 1, 1, 1) + span[:, None]).expand(-1, channels, -1, x.shape[3]))
    return x.gather(3, (left.view(-1, 1, 1, 1) + span).expand(count, channels, side, -1))


def grey(x: Tensor) -> Tensor:
    return x.mean(1, keepdim=True)


def to_ycc(x: Tensor) -> Tensor:
    """JPEG's luma and chromas, with the chromas round 0."""
    red, green, blue = x.chunk(3, 1)
    luma = 0.299 * red + 0.587 * green + 0.114 * blue
    return torch.cat([luma, (blue - luma) / 1.772, (red - luma) / 1.402], 1)


def to_rgb(x: Tensor) -> Tensor:
    luma, cb, cr = x.chunk(3, 1)
    green = luma - 0.344136 * cb - 0.714136 * cr
    return torch.cat([luma + 1.402 * cr, green, luma + 1.772 * cb], 1)


def to_bytes(x: Tensor) -> Tensor:
    """Rounds to the 256 levels, and stays on the scale of 0 to 1."""
    return (x.clamp(0, 1) * 255).round() / 255

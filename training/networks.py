"""The networks, as the engine runs them: see engine/networks/. They see perceptual values."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.amp.autocast_mode import autocast

from pixels import lanczos

# A correction is small beside a picture, and a layer learns best at a size of about 1.
CORRECTION = 1 / 32
SLOPE = 8


def convolution(inputs: int, outputs: int) -> nn.Conv2d:
    return nn.Conv2d(inputs, outputs, 3, padding=1)


class Block(nn.Module):
    def __init__(self, channels: int, bias: bool = True):
        super().__init__()
        self.first = nn.Conv2d(channels, channels, 3, padding=1, bias=bias)
        self.second = nn.Conv2d(channels, channels, 3, padding=1, bias=bias)
        nn.init.zeros_(self.second.weight)

    def forward(self, x: Tensor) -> Tensor:
        change: Tensor = self.second(F.relu(self.first(x), inplace=True))
        return x + change


class Level(nn.Module):
    """One size of a U-Net, with all the smaller ones."""

    def __init__(self, channels: int, *smaller: int):
        super().__init__()
        self.before, self.after = Block(channels), Block(channels)
        self.is_lowest = not smaller
        if smaller:
            self.down = nn.Conv2d(channels, smaller[0], 2, 2)
            self.below = Level(*smaller)
            self.up = nn.ConvTranspose2d(smaller[0], channels, 2, 2)

    def forward(self, x: Tensor) -> Tensor:
        x = self.before(x)
        if not self.is_lowest:
            x = x + self.up(self.below(self.down(x)))
        x = self.after(x)
        return x


class Network(nn.Module):
    """Features of a picture go in, and a correction of 2x2 pixels for each comes out."""

    def __init__(self, head: nn.Conv2d, body: nn.Module, tail: nn.Conv2d):
        super().__init__()
        self.head, self.body, self.tail = head, body, tail

    def correct(self, features: Tensor) -> Tensor:
        features = F.pad(features, (0, 0, 0, 0, 0, self.head.in_channels - features.shape[1]))
        with autocast("cuda", torch.float16, features.is_cuda, cache_enabled=False):
            features = features.contiguous(memory_format=torch.channels_last)
            correction: Tensor = self.tail(self.body(self.head(features)))
        return F.pixel_shuffle(correction[:, :12], 2).float() * CORRECTION


class Denoiser(Network):
    """The sides of its pictures must divide by 8."""

    def __init__(self) -> None:
        super().__init__(convolution(16, 48), Level(48, 96, 192), convolution(48, 16))

    @staticmethod
    def features(x: Tensor, strengths: Tensor) -> Tensor:
        cells = F.pixel_unshuffle(x.clamp(-0.5, 2), 2)
        return torch.cat([cells, strengths.log2().expand(-1, -1, *cells.shape[2:])], 1)

    def forward(self, x: Tensor, strengths: Tensor) -> Tensor:
        return x + self.correct(self.features(x, strengths))


def double(x: Tensor) -> Tensor:
    """Twice the size, by Lanczos's kernel, which is cut off at the edges."""
    for axis in (2, 3):
        old = torch.arange(x.shape[axis], device=x.device)
        new = torch.arange(2 * x.shape[axis], device=x.device) / 2 - 0.25
        weights = lanczos(old - new[:, None])
        weights = weights / weights.sum(1, keepdim=True)
        x = weights @ x if axis == 2 else x @ weights.T
    return x


class Upscaler(Network):
    """It sees only slopes and has no biases, so it leaves an even colour exactly as it is."""

    def __init__(self) -> None:
        super().__init__(
            nn.Conv2d(16, 48, 3, padding=1, bias=False),
            nn.Sequential(*(Block(48, bias=False) for _ in range(6))),
            nn.Conv2d(48, 16, 3, padding=1, bias=False),
        )

    @staticmethod
    def features(x: Tensor) -> Tensor:
        across, down = F.pad(x.diff(dim=3), (0, 1)), F.pad(x.diff(dim=2), (0, 0, 0, 1))
        return torch.cat([across, down], 1).clamp(-4, 4) * SLOPE

    def forward(self, x: Tensor, _strengths: Tensor) -> Tensor:
        return double(x) + self.correct(self.features(x))

    def correct(self, features: Tensor) -> Tensor:
        """Of the brightness alone, so that no edge gets a coloured fringe."""
        return super().correct(features).mean(1, keepdim=True)


NETWORKS: dict[str, type] = {"denoise": Denoiser, "upscale": Upscaler}

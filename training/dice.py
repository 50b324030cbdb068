"""Random numbers, one for each picture of a batch.

They stay on the device and steer no branch, so that a whole training step is one CUDA graph.
"""

import math
from dataclasses import dataclass

import torch
from torch import Tensor


@dataclass(frozen=True)
class Dice:
    count: int
    device: torch.device

    def uniform(self, low: float, high: float, channels: int = 1) -> Tensor:
        return torch.rand(self.count, channels, 1, 1, device=self.device) * (high - low) + low

    def log_uniform(self, low: float, high: float) -> Tensor:
        return self.uniform(math.log(low), math.log(high)).exp()

    def chance(self, probability: float) -> Tensor:
        """1 or 0, as a weight."""
        return (self.uniform(0, 1) < probability).float()

    def below(self, end: int) -> Tensor:
        return torch.randint(end, (self.count,), device=self.device)

    def fixed(self, value: float) -> Tensor:
        return torch.full((self.count, 1, 1, 1), float(value), device=self.device)

    def normal(self, channels: int, side: int) -> Tensor:
        return torch.randn(self.count, channels, side, side, device=self.device)

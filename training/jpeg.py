"""What saving as JPEG does to a batch of pictures."""

import io
import math

import torch
import torch.nn.functional as F
from PIL import Image
from torch import Tensor

from dice import Dice
from pixels import to_bytes, to_rgb, to_ycc


class Jpeg:
    def __init__(self, device: torch.device):
        file = io.BytesIO()
        Image.new("RGB", (8, 8)).save(file, "JPEG", quality=50)  # the standard's own tables
        tables = getattr(Image.open(file), "quantization")
        self.tables = torch.tensor([tables[0], tables[1], tables[1]], device=device).view(3, 64)
        n = torch.arange(8, device=device)
        cosines = torch.cos((2 * n + 1) * n[:, None] * math.pi / 16)
        cosines = (cosines / cosines.square().sum(1, keepdim=True).sqrt()).contiguous()
        self.dct = torch.kron(cosines, cosines)

    def quantise(self, planes: Tensor, steps: Tensor) -> Tensor:
        count, channels, side = planes.shape[:3]
        blocks = F.pixel_unshuffle(planes * 255, 8).view(count, channels, 64, -1)
        blocks = self.dct.T @ ((self.dct @ blocks / steps).round() * steps)
        return F.pixel_shuffle(blocks.view(count, -1, side // 8, side // 8), 8) / 255

    def __call__(self, x: Tensor, dice: Dice, scale: Tensor) -> Tensor:
        """`scale` multiplies the tables: 1 is quality 50, 0.5 is 75, and 0.1 is 95.

        The sides must divide by 16. Most pictures get their chromas at half the size.
        """
        steps = (self.tables[:, :, None] * scale).round().clamp(min=1)
        ycc = to_ycc(to_bytes(x))
        whole = self.quantise(ycc, steps)
        halved = self.quantise(F.avg_pool2d(ycc[:, 1:], 2), steps[:, 1:])
        halved = F.interpolate(halved, scale_factor=2, mode="bilinear")
        chromas = torch.lerp(whole[:, 1:], halved, dice.chance(0.65))
        return to_bytes(to_rgb(torch.cat([whole[:, :1], chromas], 1)))

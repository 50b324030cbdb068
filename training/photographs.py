"""A folder of clean photographs, and random patches of them."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from dice import Dice

TILE = 256
# A folder with more is sampled. This many take 3 GB of the card.
MOST_TILES = 16000


def read(path: Path) -> Tensor:
    """Bytes, by colour, row and column."""
    return torch.from_numpy(np.array(Image.open(path).convert("RGB"))).permute(2, 0, 1)


def find(folders: list[Path]) -> list[Path]:
    suffixes = {".jpg", ".jpeg", ".png", ".tif", ".tiff", ".webp"}
    return sorted(p for each in folders for p in each.rglob("*") if p.suffix.lower() in suffixes)


def cut(path: Path, most: int) -> Tensor:
    picture = read(path)
    if min(picture.shape[1:]) < TILE:
        return picture.new_empty(0, 3, TILE, TILE)
    tiles = picture.unfold(1, TILE, TILE // 2).unfold(2, TILE, TILE // 2).flatten(1, 2)
    return tiles.transpose(0, 1)[:: -(-tiles.shape[1] // most)].contiguous()


class Photographs:
    def __init__(self, folders: list[Path], device: torch.device):
        paths = find(folders)
        most = max(MOST_TILES // max(len(paths), 1), 1)
        with ThreadPoolExecutor() as threads:
            tiles = [each for each in threads.map(lambda path: cut(path, most), paths) if len(each)]
        if not tiles:
            raise ValueError(f"found no photograph of at least {TILE} x {TILE} pixels")
        self.tiles = torch.cat([each.to(device) for each in tiles])

    def patches(self, dice: Dice, side: int) -> Tensor:
        """From 0 to 1, mirrored and turned at random, and some with their colours exchanged."""
        span = torch.arange(side, device=dice.device)

        def axis() -> Tensor:
            start = dice.below(TILE - side + 1).view(-1, 1, 1, 1)
            return start + torch.where(dice.chance(0.5) > 0, span, side - 1 - span)

        columns, rows, turned = axis(), axis().transpose(2, 3), dice.chance(0.5) > 0
        place = torch.where(turned, columns * TILE + rows, rows * TILE + columns)
        order = torch.arange(3, device=dice.device).view(3, 1, 1)
        colours = (order + dice.uniform(0, 9, 3) * dice.chance(0.25)).argsort(1)
        planes = dice.below(len(self.tiles)).view(-1, 1, 1, 1) * 3 + colours
        return self.tiles.view(-1)[planes * TILE * TILE + place] / 255

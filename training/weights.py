"""Weights as a safetensors file of float16: the length of a JSON index, that index, the data."""

import json
from pathlib import Path

import numpy as np
import torch
from torch import Tensor


def write(path: Path, tensors: dict[str, Tensor]) -> None:
    index, data = {}, bytearray()
    for name, tensor in sorted(tensors.items()):
        start = len(data)
        data += tensor.detach().cpu().numpy().astype("<f2").tobytes()
        index[name] = {"dtype": "F16", "shape": tensor.shape, "data_offsets": [start, len(data)]}
    header = json.dumps(index, separators=(",", ":")).encode()
    header += b" " * (-len(header) % 8)
    path.write_bytes(len(header).to_bytes(8, "little") + header + data)


def read(path: Path) -> dict[str, Tensor]:
    file = path.read_bytes()
    start = 8 + int.from_bytes(file[:8], "little")
    return {
        name: torch.tensor(np.frombuffer(file[start:][slice(*entry["data_offsets"])], "<f2"))
        .view(entry["shape"])
        .float()
        for name, entry in json.loads(file[8:start]).items()
    }

"""The shipped networks as PyTorch runs them, from the training program's definitions."""

import functools
import sys

import numpy as np
import torch

from harness import SOURCE

sys.path.append(str(SOURCE / "training"))

import networks  # noqa: E402
import weights  # noqa: E402

# Beyond either network's reach, so that PyTorch's padding with zeros does not show.
MARGIN = 72
PADDINGS = {"extend": "edge", "mirror": "symmetric", "wrap": "wrap", "transparent": "constant"}

torch.set_num_threads(1)


@functools.cache
def network(name):
    made = networks.NETWORKS[name]()
    made.load_state_dict(weights.read(SOURCE / f"models/{name}.safetensors"))
    return made.requires_grad_(False)


def as_batch(values):
    return torch.tensor(values, dtype=torch.float32).permute(2, 0, 1)[None].expand(-1, 3, -1, -1)


def as_picture(batch, channels):
    values = batch[0].permute(1, 2, 0).double().numpy()
    return values if channels == 3 else values.mean(2, keepdims=True)


def denoise(values, luma=1.0, chroma=1.0, border="mirror"):
    """Perceptual values, with one colour or three."""
    height, width, channels = values.shape
    pads = [(MARGIN, MARGIN + -side % 8) for side in (height, width)]
    padded = as_batch(np.pad(values, [*pads, (0, 0)], PADDINGS[border]))
    result = network("denoise")(padded, torch.tensor([luma, chroma]).view(1, 2, 1, 1))
    return as_picture(result, channels)[MARGIN : MARGIN + height, MARGIN : MARGIN + width]


def double(values):
    upscaler, margin = network("upscale"), 16
    padded = as_batch(np.pad(values, [(margin, margin)] * 2 + [(0, 0)], "edge"))
    inside = slice(2 * margin, -2 * margin)
    correction = upscaler.correct(upscaler.features(padded))[..., inside, inside]
    return as_picture(networks.double(as_batch(values)) + correction, values.shape[2])

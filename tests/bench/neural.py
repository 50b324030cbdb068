"""The networks on the card, by CUDA events, beside the same ones in PyTorch with cuDNN in float16.

Ours go from bytes to bytes. PyTorch is timed on the layers alone, with its features ready."""

import copy
from contextlib import ExitStack
from functools import partial

import numpy as np

from cases import COLUMNS, ROWS, picture
from kernels import CAPS, ROUNDS, Card, our_runs
from pictures import to_unit
from rows import make_row, take_turns

NEAR = 80  # rows and columns round the window that is checked; it is a multiple of 8


def peer(network, features):
    import torch

    torch.backends.cudnn.benchmark = True
    layers = torch.nn.Sequential(network.head, network.body, network.tail)
    layers = copy.deepcopy(layers).to("cuda", torch.float16, memory_format=torch.channels_last)
    features = torch.nn.functional.pad(features, (0, 0, 0, 0, 0, 16 - features.shape[1]))
    features = features.half().contiguous(memory_format=torch.channels_last)
    layers(features)

    def run():
        start, stop = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        start.record()
        layers(features)
        stop.record()
        stop.synchronize()
        return start.elapsed_time(stop)

    return lambda: [run() for _ in range(3)]


def agrees(wanted, card):
    assert np.abs(to_unit(card.window()) - wanted.clip(0, 1)).max() < 1 / 255


def run(folder):
    import in_pytorch
    import torch

    whole = picture()
    grain = np.random.default_rng(0).integers(-9, 10, whole.shape, "int16")
    for recipe, name, pixels, scale in (
        ("denoise-photo", "denoise", (whole + grain).clip(0, 255).astype("uint8"), 1),
        ("upscale", "upscale", whole[::2, ::2].copy(), 2),
    ):
        top, left = (each.start // scale // 8 * 8 - NEAR for each in (ROWS, COLUMNS))
        part = pixels[top : ROWS.stop // scale + NEAR, left : COLUMNS.stop // scale + NEAR]
        wanted = (in_pytorch.denoise if scale == 1 else in_pytorch.double)(to_unit(part))
        wanted = wanted[ROWS.start - scale * top :, COLUMNS.start - scale * left :]
        right = partial(agrees, wanted[: ROWS.stop - ROWS.start, : COLUMNS.stop - COLUMNS.start])
        network = in_pytorch.network(name)
        values = torch.tensor(pixels, device="cuda").permute(2, 0, 1)[None] / 255
        features = network.features(values, *[values.new_ones(1, 2, 1, 1)] * (scale == 1))
        pixels.tofile(path := folder / "pixels.raw")
        with ExitStack() as running:
            names = {"ours": None} | {f"ours in {cap} KB": cap for cap in CAPS}
            cards = {key: running.enter_context(Card(path, pixels, names[key])) for key in names}
            runs = our_runs(cards, right, recipe) | {"PyTorch": peer(network, features)}
            times = take_turns(runs, ROUNDS)
        yield make_row(recipe, times.pop("ours"), times)

#!/usr/bin/env python3
"""Trains one of the networks on folders of clean photographs. See docs/networks.md."""

import argparse
import math
import sys
import time
from pathlib import Path
from typing import Callable

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.amp.autocast_mode import autocast
from torch.nn.utils.parametrize import register_parametrization

import examples
import weights
from dice import Dice
from jpeg import Jpeg
from networks import NETWORKS, Denoiser, Network
from optimiser import Optimiser
from photographs import Photographs

EXAMPLES = {"denoise": examples.for_denoising, "upscale": examples.for_upscaling}
WARM_STEPS = 50
# The share of the plan over which the rate falls to 0.
COOLING = 0.7
# The loss is a PSNR, in which an error below this counts little.
LEAST_ERROR = {"denoise": 2e-5, "upscale": 6e-5}
# Keeps the gradients within float16's range.
LOSS_SCALE = 256


class Whitening(nn.Module):
    """Noise is faint beside a picture's colours, so the first layer learns on whitened features."""

    matrix: Tensor

    def __init__(self, features: Tensor):
        super().__init__()
        features = F.pad(features, (0, 0, 0, 0, 0, 16 - features.shape[1]))
        samples = F.unfold(features, 3, stride=3).transpose(0, 1).flatten(1).cpu().double()
        powers, axes = torch.linalg.eigh(samples @ samples.T / samples.shape[1])
        matrix = axes / (powers + 0.02**2).sqrt() @ axes.T
        self.register_buffer("matrix", matrix.to(features))

    def forward(self, weight: Tensor) -> Tensor:
        with autocast("cuda", enabled=False):
            return (weight.flatten(1) @ self.matrix).view(weight.shape)


def plain_weights(network: Network) -> dict[str, Tensor]:
    tensors = {k: v for k, v in network.state_dict().items() if "parametrizations" not in k}
    return tensors | {"head.weight": network.head.weight}


def as_graph(step: Callable[[], None]) -> Callable[[], None]:
    """A step has a thousand small launches, which Python alone could not keep up with."""
    stream, graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()  # type: ignore[no-untyped-call]
    torch.cuda.synchronize()
    with torch.cuda.stream(stream):
        for _ in range(2):
            step()
    with torch.cuda.graph(graph):  # type: ignore[no-untyped-call]
        step()
    return graph.replay


def train(options: argparse.Namespace) -> None:
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    torch.backends.cudnn.benchmark = True
    state = torch.load(options.state, device) if options.state.exists() else {}
    if state and state["name"] != options.network:
        raise ValueError(f"{options.state} is of the network {state['name']}")
    steps, spent = state.get("steps", 0), state.get("seconds", 0.0)
    torch.manual_seed(steps)
    photographs, jpeg = Photographs(options.folders, device), Jpeg(device)
    dice, make = Dice(options.batch, device), EXAMPLES[options.network]

    network = NETWORKS[options.network]().to(device, memory_format=torch.channels_last)
    nn.init.zeros_(network.tail.weight)
    if isinstance(network, Denoiser):
        given, strengths, _ = make(photographs, jpeg, Dice(4 * options.batch, device))
        whitening = Whitening(network.features(given, strengths))
        register_parametrization(network.head, "weight", whitening)
    if state:
        network.load_state_dict(state["network"])
    optimiser, parameters = Optimiser(network), list(network.parameters())
    rate, losses = torch.zeros((), device=device), torch.zeros((), device=device)

    def step() -> None:
        given, strengths, wanted = make(photographs, jpeg, dice)
        errors = (network(given, strengths) - wanted)[..., 4:-4, 4:-4].square().mean((1, 2, 3))
        loss = (errors + LEAST_ERROR[options.network]).log().mean()
        gradients = torch.autograd.grad(loss * LOSS_SCALE, parameters)
        optimiser.step(dict(zip(parameters, gradients)), rate)
        losses.add_(loss.detach())

    # Reading the loss waits for the card, so that is done only now and then.
    run, at_once = (as_graph(step), 10) if device.type == "cuda" else (step, 1)
    first, end, scores = steps, min(spent + options.seconds, options.plan), []
    losses.zero_()
    while spent < end:
        start = time.monotonic()
        warmth = min((steps - first + at_once) / WARM_STEPS, 1)
        rate.fill_(options.rate * warmth * min((1 - spent / options.plan) / COOLING, 1))
        for _ in range(at_once):
            run()
        scores.append(-10 / math.log(10) * losses.item() / at_once)
        losses.zero_()
        steps, spent = steps + at_once, spent + time.monotonic() - start
        if len(scores) == 100 or spent >= end:
            print(f"{spent:.0f} s, {steps} steps, {sum(scores) / len(scores):.2f} dB", flush=True)
            scores.clear()

    state = dict(name=options.network, network=network.state_dict(), steps=steps, seconds=spent)
    draft = options.state.with_suffix(".draft")
    torch.save(state, draft)
    draft.replace(options.state)
    weights.write(options.output, plain_weights(network))
    print("Done." if spent >= options.plan else "Run this again for the next stage.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("network", choices=NETWORKS)
    add("folders", type=Path, nargs="+", metavar="folder")
    add("--plan", type=float, default=1800, help="the seconds of all stages together (1800)")
    add("--seconds", type=float, default=540, help="of this stage (540)")
    add("--batch", type=int, default=48, help="patches for each step (48)")
    # At three times the default, the deep layers fall silent.
    add("--rate", type=float, default=5e-4, help="of learning, at its peak (0.0005)")
    add("--state", type=Path, required=True, help="where a stage resumes from, and saves to")
    add("--output", type=Path, required=True, help="the safetensors file to write")
    try:
        train(parser.parse_args())
    except (OSError, ValueError) as error:
        sys.exit(f"train.py: {error}")


if __name__ == "__main__":
    main()

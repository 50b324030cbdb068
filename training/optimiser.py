"""Muon (Jordan et al. 2024) for the inner layers, and Adam for the rest."""

import torch
from torch import Tensor, nn

MOMENTUM, SQUARES_MOMENTUM, DECAY = 0.95, 0.99, 0.1


def orthogonalise(x: Tensor) -> Tensor:
    """Brings the singular values of wide matrices close to 1, by Newton and Schulz's iteration."""
    x = x / (x.square().sum((1, 2), keepdim=True).sqrt() + 1e-12)
    x = x.bfloat16() if x.is_cuda else x
    for _ in range(5):
        gram = x @ x.transpose(1, 2)
        factor = torch.baddbmm(gram, gram, gram, beta=-4.775, alpha=2.0315)
        x = torch.baddbmm(x, factor, x, beta=3.4445)
    return x


class Optimiser:
    """Layers of one shape are stacked, and all small parameters joined, for few launches."""

    def __init__(self, network: nn.Module):
        self.stacks: dict[torch.Size, list[Tensor]] = {}
        self.others: list[Tensor] = []
        for name, parameter in network.named_parameters():
            if name.startswith("body") and parameter.dim() == 4:
                self.stacks.setdefault(parameter.shape, []).append(parameter)
            else:
                self.others.append(parameter)
        self.groups = [*self.stacks.values(), self.others]
        self.means = [self.others[0].new_zeros(sum(p.numel() for p in g)) for g in self.groups]
        self.squares = torch.ones_like(self.means[-1]) / len(self.means[-1])

    @torch.no_grad()
    def step(self, loss_gradients: dict[Tensor, Tensor], rate: Tensor) -> None:
        gradients = [
            torch.cat([loss_gradients[p].flatten() for p in group]).nan_to_num(0, 0, 0)
            for group in self.groups
        ]
        # One odd batch must not throw the weights off, so each gradient has the same length.
        length = torch.stack([each.square().sum() for each in gradients]).sum().sqrt() + 1e-12
        for group, gradient, mean in zip(self.groups, gradients, self.means):
            gradient = gradient / length
            mean.lerp_(gradient, 1 - MOMENTUM)
            if group is self.others:
                self.squares.lerp_(gradient.square(), 1 - SQUARES_MOMENTUM)
                change = mean / (self.squares.sqrt() + 1e-10) * rate
            else:
                ahead = gradient.lerp(mean, MOMENTUM).view(len(group), len(group[0]), -1)
                change = orthogonalise(ahead).float() * (0.2 * ahead.shape[2] ** 0.5 * rate)
            kept = 1 - DECAY * rate
            parts = change.flatten().split_with_sizes([p.numel() for p in group])
            for parameter, part in zip(group, parts):
                parameter.mul_(kept).sub_(part.view(parameter.shape))

"""A simulated camera, from the sensor to its own noise reduction. Each picture gets another."""

import torch
import torch.nn.functional as F
from torch import Tensor

from dice import Dice
from pixels import blur, grey, sharpen, to_rgb, to_ycc


class ToneCurve:
    """A power with a straight foot, and a shoulder that compresses the highlights."""

    def __init__(self, dice: Dice):
        self.power, self.foot = dice.uniform(1.8, 2.6), dice.log_uniform(0.015, 0.2)
        self.shoulder = dice.uniform(0, 0.75)

    def to_light(self, x: Tensor) -> Tensor:
        level = ((x + self.foot) / (1 + self.foot)).pow(self.power)
        return level.div(1 - self.shoulder * level)

    def to_tone(self, light: Tensor) -> Tensor:
        light = light.clamp(min=0)
        level = (light / (1 + self.shoulder * light)).pow(1 / self.power)
        return (level * (1 + self.foot) - self.foot).clamp(0, 1)


def colour_matrix(dice: Dice) -> tuple[Tensor, Tensor]:
    """From a sensor's pale colours to the picture's, and back. The rows add up to 1.

    It puts a bright channel's noise into the dark ones, so saturated colours are the noisiest.
    """
    spills = [
        [(0, 0), (-1.0, -0.3), (-0.2, 0.2)],
        [(-0.35, -0.08), (0, 0), (-0.6, -0.2)],
        [(-0.1, 0.1), (-0.9, -0.3), (0, 0)],
    ]
    matrix = torch.cat([dice.uniform(*each) for row in spills for each in row], 1)
    matrix = (matrix * dice.uniform(0.3, 1.4)).view(-1, 3, 3)
    matrix = matrix + torch.diag_embed(1 - matrix.sum(2))
    cofactors = torch.cross(matrix.roll(-1, 1), matrix.roll(-2, 1), dim=2)
    determinant = (cofactors * matrix)[:, :1].sum(2, keepdim=True)
    return matrix, cofactors.transpose(1, 2) / determinant


def mix(matrix: Tensor, x: Tensor) -> Tensor:
    return (matrix @ x.flatten(2)).view(x.shape)


def mosaic(dice: Dice, side: int) -> Tensor:
    """1 where a Bayer sensor sees each colour."""
    span = torch.arange(side, device=dice.device)
    x, y = ((each + dice.below(2).view(-1, 1, 1, 1)) % 2 for each in (span, span[:, None]))
    return torch.cat([x + y == 0, x + y == 1, x + y == 2], 1).float()


def demosaic(raw: Tensor, seen: Tensor, across: Tensor, dice: Dice) -> Tensor:
    """`across` is how far each pixel's green comes from its row, and not from its column."""

    def beside(x: Tensor, axis: int) -> Tensor:
        return (x.roll(1, axis) + x.roll(-1, axis)) / 2

    def spread(x: Tensor) -> Tensor:
        x = x + beside(x, 2)
        return x + beside(x, 3)

    slope = (raw - raw.roll(2, 2) / 2 - raw.roll(-2, 2) / 2) * (1 - across)
    slope = slope + (raw - raw.roll(2, 3) / 2 - raw.roll(-2, 3) / 2) * across
    green = torch.lerp(beside(raw, 2), beside(raw, 3), across) + slope * dice.uniform(0, 0.8).clamp(
        max=0.5
    )
    green = torch.lerp(green, raw, seen[:, 1:2])
    weights = spread(seen)
    by_differences = green + spread((raw - green) * seen) / weights
    return torch.lerp(spread(raw * seen) / weights, by_differences, dice.uniform(0, 2).clamp(max=1))


def with_false_colour(scene: Tensor, dice: Dice) -> Tensor:
    """What a plain demosaicing makes of a sharp scene. It is in every exposure, and so no noise."""
    curve, (matrix, inverse) = ToneCurve(dice), colour_matrix(dice)
    seen = mosaic(dice, scene.shape[-1])
    light = mix(inverse, blur(curve.to_light(scene), dice.uniform(0.4, 0.9)))
    light = demosaic((light * seen).sum(1, keepdim=True), seen, dice.fixed(0.5), dice)
    return curve.to_tone(mix(matrix, light))


def sensor_noise(light: Tensor, dice: Dice) -> Tensor:
    """Photon and read noise, in the picture's linear colours."""
    side = light.shape[-1]
    matrix, inverse = colour_matrix(dice)
    balance = torch.cat([dice.uniform(1.2, 2.5), dice.fixed(1), dice.uniform(1.2, 2.8)], 1)
    electron = dice.log_uniform(6e-5, 5e-3) * balance
    variance = electron * mix(inverse, light).clamp(min=0)
    variance = variance + (electron * dice.log_uniform(0.15, 2)).square()
    tails = (dice.normal(1, side) * dice.uniform(0, 0.6).square()).exp()
    seen = mosaic(dice, side)
    raw = (variance.sqrt() * seen).sum(1, keepdim=True) * dice.normal(1, side) * tails
    # Some cameras guess the direction of edges, which in noise draws small mazes.
    guess = F.avg_pool2d(dice.normal(1, side), 3, 1, 1) * dice.log_uniform(0.3, 30)
    noise = demosaic(raw, seen, torch.sigmoid(guess), dice)
    colour = noise - grey(noise)
    smoothed = blur(colour, dice.log_uniform(0.3, 1.6)) - colour
    return mix(matrix, noise + smoothed * dice.uniform(0, 1.5).clamp(max=1))


def reduce_noise(noise: Tensor, sigma: Tensor, edges: Tensor, dice: Dice) -> Tensor:
    """A camera takes out fine noise, but spares edges, and specks that stand out."""
    coarse = blur(noise, sigma)
    fine = noise - coarse
    energy = fine.square().mean(1, keepdim=True)
    specks = energy / (energy + energy.mean((2, 3), keepdim=True) * dice.uniform(2, 20) + 1e-12)
    spared = dice.uniform(0, 0.8).square() + specks * dice.uniform(-1, 1).clamp(min=0)
    spared = spared + edges * dice.uniform(-0.5, 1).clamp(min=0)
    return (coarse + fine * spared.clamp(max=1)) * (1 + sigma * dice.uniform(0, 0.3))


def vary_with_tone(scene: Tensor, dice: Dice) -> Tensor:
    """Picture styles bend the tone curve, and noise reduction is stronger in some tones."""
    angle = blur(grey(scene), dice.fixed(1)) * dice.uniform(2, 8) + dice.uniform(0, 2 * torch.pi)
    return (angle.cos() * dice.uniform(-0.3, 0.7).clamp(min=0)).exp()


def fray_edges(scene: Tensor, noise: Tensor, dice: Dice) -> Tensor:
    """Noise sways the demosaicing, which moves each bit of an edge by a part of a pixel."""
    size = noise.square().sum(1, keepdim=True).mean((2, 3), keepdim=True).sqrt()
    moves = blur(dice.normal(6, scene.shape[-1]), dice.uniform(0.5, 1))
    moves = moves * (size * dice.uniform(-25, 30)).clamp(0, 0.6)
    across, down = ((scene.roll(1, axis) - scene.roll(-1, axis)) / 2 for axis in (2, 3))
    return across * moves[:, :3] + down * moves[:, 3:]


def expose(scene: Tensor, dice: Dice) -> tuple[Tensor, Tensor]:
    """The mean of many exposures of a scene, and what one exposure adds to that."""
    curve = ToneCurve(dice)
    light = curve.to_light(scene)
    noise = sensor_noise(light, dice)
    shot, opposite = curve.to_tone(light + noise), curve.to_tone(light - noise)
    # Noise that is cut off at black lifts the mean too.
    mean = scene + blur((shot + opposite) / 2 - scene, dice.fixed(2.5))
    noise = to_ycc(shot - mean)

    contrast = (scene - blur(scene, dice.fixed(1.5))).square().mean(1, keepdim=True)
    contrast = blur(contrast, dice.uniform(1, 3))
    edges = contrast / (contrast + dice.log_uniform(0.004, 0.04).square())
    luma = reduce_noise(noise[:, :1], dice.log_uniform(0.25, 1.6), edges, dice)
    luma = sharpen(luma, dice.uniform(0.7, 2), dice.uniform(-0.4, 1.5).clamp(min=0))
    chromas = reduce_noise(noise[:, 1:], dice.log_uniform(0.4, 5), edges, dice)
    chromas = chromas * dice.uniform(0.35, 1.25)
    noise = torch.cat([luma, chromas], 1)
    mottle = blur(noise, dice.log_uniform(1.2, 4)) * dice.uniform(-0.6, 1.2).clamp(min=0)
    noise = (noise + mottle) * vary_with_tone(scene, dice)
    return mean.clamp(0, 1), to_rgb(noise + fray_edges(to_ycc(scene), noise, dice))

"""What the networks learn from: spoilt patches of photographs, and what should become of them."""

from typing import NamedTuple

import torch
from torch import Tensor

import cameras
from dice import Dice
from jpeg import Jpeg
from photographs import Photographs
from pixels import (
    blur,
    crop,
    cubic,
    distances,
    gaussian,
    grey,
    lanczos,
    sharpen,
    to_bytes,
    to_rgb,
    to_ycc,
    weigh,
)

SIDE = 128
# A JPEG's blocks may lie anywhere in a patch, and a picture may have been cropped and saved again.
BLOCK = 16


class Batch(NamedTuple):
    given: Tensor
    strengths: Tensor  # the denoiser's, for luma and chroma
    wanted: Tensor


def regrade(x: Tensor, dice: Dice) -> Tensor:
    """Collections are tame beside stage light, night scenes and burnt highlights."""
    x = x + (x - grey(x)) * dice.uniform(-0.4, 1.4) * dice.chance(0.55)
    cast = 1 + dice.uniform(-0.5, 0.1, 3) * dice.uniform(0, 1) ** 3
    graded = x.clamp(0, 1) ** dice.log_uniform(0.75, 1.6) * dice.uniform(0.5, 1.25) * cast
    graded = graded + dice.uniform(-0.1, 0.1).clamp(min=0)
    return torch.lerp(x, graded, dice.chance(0.75)).clamp(0, 1)


def soften(x: Tensor, dice: Dice, side: int) -> Tensor:
    """A camera's full picture is softer than the shrunk ones of a collection, and sharpened."""
    step = 1 / dice.log_uniform(0.8, 2.2).clamp(min=1)
    x = weigh(x, gaussian(distances(step, x.shape[-1], side) / dice.log_uniform(0.5, 1.3)))
    luma, chromas = to_ycc(x).split_with_sizes([1, 2], 1)
    luma = sharpen(luma, dice.uniform(0.8, 2.2), dice.uniform(-0.5, 1.2).clamp(min=0))
    return to_rgb(torch.cat([luma, blur(chromas, dice.log_uniform(0.3, 2))], 1)).clamp(0, 1)


def smooth_further(x: Tensor, noise: Tensor, strength: Tensor, dice: Dice) -> Tensor:
    """What a Wiener filter leaves of a clean picture if it overrates the noise by `strength`."""
    result = torch.zeros_like(x)
    for sigma in (0.8, 1.6, 3.2, 6.4):
        lower, lower_noise = blur(x, dice.fixed(sigma)), blur(noise, dice.fixed(sigma))
        excess = (strength.square() - 1) * (noise - lower_noise).square().mean((1, 2, 3), True)
        energy = blur((x - lower).square().mean(1, keepdim=True), dice.fixed(2 * sigma)) + 1e-12
        result = result + (x - lower) * energy / (energy + excess)
        x, noise = lower, lower_noise
    return result + x


def blank_a_part(batch: Tensor, dice: Dice) -> Tensor:
    """A frame, a burnt sky or what is hidden has no noise, and says nothing of the rest."""
    span = torch.arange(batch.shape[-1], device=dice.device) - batch.shape[-1] / 2
    angle = dice.uniform(0, 2 * torch.pi)
    angle = torch.lerp(angle, (angle * 2 / torch.pi).round() * torch.pi / 2, dice.chance(0.4))
    beyond = span * angle.cos() + span[:, None] * angle.sin() > dice.uniform(-20, 50)
    colour = torch.lerp(dice.chance(0.25), dice.uniform(0, 1, 3), dice.chance(0.15))
    return torch.lerp(batch, colour.repeat(1, 2, 1, 1), beyond * dice.chance(0.35))


def save(batch: Tensor, saved: Tensor, dice: Dice) -> Tensor:
    """Puts `saved` into the first three channels, and crops by a block, half the time off grid."""
    shifted = dice.below(2)
    left, top = dice.below(BLOCK) * shifted, dice.below(BLOCK) * shifted
    return crop(torch.cat([saved, batch[:, 3:]], 1), left, top, batch.shape[-1] - BLOCK)


def for_denoising(photographs: Photographs, jpeg: Jpeg, dice: Dice) -> Batch:
    side = SIDE + 2 * BLOCK
    kind = dice.uniform(0, 1)
    white, clean = (kind < 0.12).float(), (kind > 0.9).float()
    deep, is_grey = dice.chance(0.1), dice.chance(0.06)

    scene = regrade(photographs.patches(dice, side), dice)
    sharp = (dice.uniform(0, 1) < 0.3 + 0.5 * (white + clean)).float()
    scene = torch.lerp(soften(scene, dice, side), scene, sharp)
    scene = torch.lerp(scene, cameras.with_false_colour(scene, dice), sharp * dice.chance(0.35))
    mean, noise = cameras.expose(scene, dice)
    mean = torch.lerp(mean, scene, white + clean)
    noise = torch.lerp(noise, dice.normal(3, side) * dice.log_uniform(0.005, 0.18), white)
    batch = torch.cat([mean + noise * (1 - clean), mean], 1)
    # A grey picture with white noise has it whole, and not the mean of three colours' noise.
    greys = torch.lerp(batch.view(-1, 2, 3, side, side).mean(2), batch[:, 1::3], white)
    batch = torch.lerp(batch, greys[:, :, None].expand(-1, -1, 3, -1, -1).flatten(1, 2), is_grey)

    compressed = (1 - deep) * (1 - white * dice.chance(0.85))
    given = torch.lerp(to_bytes(batch[:, :3]), batch[:, :3], deep)
    in_camera = jpeg(given, dice, dice.log_uniform(0.03, 0.3))
    batch = save(batch, torch.lerp(given, in_camera, compressed * dice.chance(0.75)), dice)
    again = jpeg(batch[:, :3], dice, dice.uniform(0.15, 0.65))
    batch = save(batch, torch.lerp(batch[:, :3], again, compressed * dice.chance(0.3)), dice)
    # Deep pictures may be very dark, or brighter than white.
    batch = batch * dice.log_uniform(1 / 16, 2) ** (deep * dice.chance(0.6))

    given, wanted = blank_a_part(batch, dice).chunk(2, 1)
    wanted = torch.lerp(wanted, given, clean)  # the marks of JPEG alone are no noise
    noise = given - wanted
    luma, chroma = (
        dice.fixed(10) ** (dice.uniform(0, 1).square() * dice.chance(0.1)) for _ in range(2)
    )
    wanted = smooth_further(grey(wanted), grey(noise), luma, dice) + smooth_further(
        wanted - grey(wanted), noise - grey(noise), chroma, dice
    )
    return Batch(given, torch.cat([luma, chroma], 1), wanted)


def shrink(x: Tensor, dice: Dice) -> Tensor:
    """To half the size, as one of many programs or lenses would."""
    reach = distances(dice.fixed(2), x.shape[-1], x.shape[-1] // 2) / 2
    unusual, kind = dice.chance(0.2), dice.uniform(0, 1)
    weights = cubic(reach, dice.uniform(0, 0.4) * unusual, 0.5 + dice.uniform(-0.2, 0.25) * unusual)
    weights = torch.where(kind < 0.1, lanczos(reach), weights)
    weights = torch.where(kind > 0.8, gaussian(reach / dice.uniform(0.3, 0.65)), weights)
    return weigh(x, torch.where(kind > 0.9, (reach.abs() < 0.5).float(), weights))


def for_upscaling(photographs: Photographs, jpeg: Jpeg, dice: Dice) -> Batch:
    wanted = regrade(photographs.patches(dice, SIDE + 2 * BLOCK), dice)
    wanted = torch.lerp(wanted, soften(wanted, dice, wanted.shape[-1]), dice.chance(0.15))
    ink = torch.sigmoid((grey(wanted) - blur(grey(wanted), dice.uniform(2, 6)) + 0.03) * 60)
    wanted = torch.lerp(wanted, ink.expand_as(wanted), dice.chance(0.1))  # like print
    given = shrink(wanted, dice)
    noise = dice.normal(3, given.shape[-1])
    noise = torch.lerp(noise, grey(noise), dice.uniform(-1, 1.5).clamp(0, 1))
    noise = blur(noise, dice.uniform(0.1, 0.6)) * dice.log_uniform(0.004, 0.05)
    given = given + noise * dice.chance(0.25)
    is_grey = dice.chance(0.05)
    given, wanted = (torch.lerp(x, grey(x).expand_as(x), is_grey) for x in (given, wanted))
    saved = jpeg(given, dice, dice.log_uniform(0.08, 1.1))
    given = torch.lerp(to_bytes(given), saved, dice.chance(0.3))
    left, top = dice.below(BLOCK), dice.below(BLOCK)
    given, wanted = crop(given, left, top, SIDE // 2), crop(wanted, 2 * left, 2 * top, SIDE)
    return Batch(given, torch.ones_like(given[:, :2, :1, :1]), wanted)

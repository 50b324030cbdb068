"""A simulated camera, whose noise is correlated, coloured and dependent on brightness as a real
one's is."""

import io
from dataclasses import dataclass

import numpy as np
from PIL import Image
from scipy import ndimage

from oracle import decode, encode
from pictures import from_unit, to_unit

YCC = np.array([[0.299, 0.587, 0.114], [-0.1687, -0.3313, 0.5], [0.5, -0.4187, -0.0813]])
BILINEAR = np.outer([1, 2, 1], [1, 2, 1])


@dataclass(frozen=True)
class Camera:
    electrons: float  # that a white pixel collects; fewer at a higher ISO
    read_noise: float = 3  # in electrons
    balance: tuple = (2.0, 1.0, 1.6)  # the white balance's gains
    crosstalk: float = 0.3  # of the sensor's colours, which the colour matrix undoes
    demosaic: str = "differences"  # or "bilinear"
    contrast: float = 0  # of the tone curve, beyond sRGB's
    lens: float = 0.6  # the sigma of its blur
    sharpen: float = 0.5
    # The camera's own noise reduction: the share of the noise that it blurs, and the blur's sigma.
    luma_reduction: tuple = (0, 1)
    chroma_reduction: tuple = (0, 1)
    quality: int = 0  # of the JPEG, or 0 for none
    subsampling: str = "4:2:2"

    def shoot(self, pixels, seed=0, pairs=4):
        """An 8-bit exposure of an 8-bit scene, and the truth from 0 to 1: the mean of other
        exposures. Those come in pairs of opposite noise, so that a few stand for hundreds."""
        rng, height, width = np.random.default_rng(seed), *pixels.shape[:2]
        mixing = (1 - self.crosstalk) * np.eye(3) + self.crosstalk * np.array(
            [[0.1, 0.75, 0.15], [0.3, 0.3, 0.4], [0.1, 0.8, 0.1]]
        )
        light = blur(decode(to_unit(pixels)), self.lens) @ mixing.T / self.balance
        y, x = np.mgrid[:height, :width]
        sites = (y % 2 + x % 2)[..., None] == np.arange(3)
        mean = (light * sites).sum(2) * self.electrons
        clean = self.develop(mean, sites, mixing)

        def expose(counted):
            noise = (self.develop(counted, sites, mixing) - clean) @ YCC.T
            for planes, (share, sigma) in (
                (np.s_[..., :1], self.luma_reduction),
                (np.s_[..., 1:], self.chroma_reduction),
            ):
                noise[planes] += share * (blur(noise[planes], sigma) - noise[planes])
            return self.save(from_unit(clean + noise @ np.linalg.inv(YCC).T, "uint8"))

        noisy = expose(rng.poisson(mean) + rng.normal(0, self.read_noise, mean.shape))
        draws = rng.normal(0, np.sqrt(mean + self.read_noise**2), (pairs, height, width))
        others = [to_unit(expose(mean + sign * draw)) for draw in draws for sign in (1, -1)]
        return noisy, np.mean(others, 0)

    def develop(self, counted, sites, mixing):
        mosaic = counted[..., None] / self.electrons * sites * self.balance
        if self.demosaic == "bilinear":
            colours = interpolate(mosaic, sites)
        else:
            cross = np.zeros((5, 5))
            cross[2], cross[:, 2] = [-1, 2, 4, 2, -1], [-1, 2, 4, 2, -1]
            flat = mosaic.sum(2)
            green = np.where(sites[..., 1], flat, ndimage.correlate(flat, cross / 8, mode="mirror"))
            colours = green[..., None] + interpolate((mosaic - green[..., None]) * sites, sites)
        values = encode(np.clip(colours @ np.linalg.inv(mixing).T, 0, 1))
        values -= self.contrast * np.sin(2 * np.pi * values) / (2 * np.pi)
        luma = values @ YCC[:1].T
        return np.clip(values + self.sharpen * (luma - blur(luma, 1)), 0, 1)

    def save(self, pixels):
        if not self.quality:
            return pixels
        file = io.BytesIO()
        Image.fromarray(pixels).save(
            file, "JPEG", quality=self.quality, subsampling=self.subsampling
        )
        return np.array(Image.open(file))


def blur(values, sigma):
    return ndimage.gaussian_filter(values, (sigma, sigma, 0))


def interpolate(mosaic, sites):
    sums = ndimage.correlate(mosaic, BILINEAR[..., None], mode="mirror")
    return np.where(sites, mosaic, sums / [4, 8, 4])


# From mild noise to severe, with and without JPEG. No network was trained on them.
CAMERAS = {
    "mild, no JPEG": Camera(3000, contrast=0.2, sharpen=0.3, chroma_reduction=(0.5, 1)),
    "moderate": Camera(
        500, 2, contrast=0.3, luma_reduction=(0.6, 1), chroma_reduction=(0.95, 2), quality=95
    ),
    "blotchy": Camera(
        120,
        1,
        demosaic="bilinear",
        luma_reduction=(0.7, 2),
        chroma_reduction=(1, 3),
        quality=90,
        subsampling="4:2:0",
    ),
    "severe, no JPEG": Camera(
        250, 2, (1.6, 1, 2.1), 0.2, lens=0.8, luma_reduction=(0.4, 0.8), chroma_reduction=(0.8, 1.5)
    ),
}

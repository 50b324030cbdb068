"""The batch benchmark's files: one photograph, at a different shift in each."""

import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import tifffile
from PIL import Image, ImageChops

from profiles import profile

QUALITY = 90
GRAIN = 6  # levels of noise, which makes a JPEG as large as a camera's
CPUS = sorted(os.sched_getaffinity(0))


def save_jpeg(image, path, **options):
    image.save(path, quality=QUALITY, subsampling=2, **options)


# Each kind's extension, and what writes it.
KINDS = {
    "JPEG": ("jpg", save_jpeg),
    "Adobe RGB": ("jpg", lambda *to: save_jpeg(*to, icc_profile=profile("Adobe RGB").bytes)),
    "progressive": ("jpg", lambda *to: save_jpeg(*to, progressive=True)),
    "PNG": ("png", lambda image, path: image.save(path)),
    "TIFF": (
        "tif",
        lambda image, path: tifffile.imwrite(
            path, np.asarray(image) * np.uint16(257), rowsperstrip=16
        ),
    ),
}


class Inputs:
    def __init__(self, photo, folder):
        """photo is an array of height x width x 3 bytes."""
        grain = np.random.default_rng(0).standard_normal((*photo.shape[:2], 1), "f4") * GRAIN
        self.image = Image.fromarray(np.clip(photo + grain, 0, 255).astype("u1"))
        self.folder = folder

    def picture(self, index):
        return ImageChops.offset(self.image, index * 37, index * 11)

    def make(self, kind, count):
        """The paths of so many files, which are on the disk and in its cache."""
        extension, save = KINDS[kind]
        (self.folder / kind).mkdir(parents=True, exist_ok=True)
        paths = [self.folder / kind / f"{i:04}.{extension}" for i in range(count)]
        missing = [i for i in range(count) if not paths[i].exists()]
        with ThreadPoolExecutor(len(CPUS)) as pool:
            list(pool.map(lambda i: save(self.picture(i), paths[i]), missing))
        os.sync()
        return paths

"""The CPU back end beside libvips and scikit-image, from memory to memory on 8-bit RGB."""

import ctypes
import os
import re
import time
from functools import partial

import numpy as np
from PIL import Image
from skimage import exposure, filters, morphology, restoration

from cases import picture
from driver import Engine
from registry import examples
from rows import make_row, take_turns
from samples import sample

POINTER = ctypes.c_void_p


class Vips:
    """As pyvips would call it, with a thread for each core."""

    def __init__(self):
        self.library = ctypes.CDLL(os.environ.get("GC_BENCH_LIBVIPS", "libvips.so.42"))
        self.library.vips_image_new_from_memory.restype = POINTER
        assert self.library.vips_init(b"peer") == 0
        self.library.vips_cache_set_max(0)

    def image(self, pixels):
        size = ctypes.c_size_t(pixels.nbytes)
        height, width, bands = pixels.shape
        return POINTER(
            self.library.vips_image_new_from_memory(
                POINTER(pixels.ctypes.data), size, width, height, bands, 0
            )
        )

    def run(self, pixels, result, *operations):
        """Each operation is a name and the arguments after its output."""
        images = [self.image(pixels)]
        for name, *arguments in operations:
            images.append(POINTER())
            assert (
                getattr(self.library, f"vips_{name}")(
                    images[-2], ctypes.byref(images[-1]), *arguments, None
                )
                == 0
            )
        images.append(self.image(result))
        assert self.library.vips_image_write(*images[-2:]) == 0
        for image in images:
            self.library.g_object_unref(image)
        return result


def contests(vips):
    """A recipe, its picture, and each peer as a function of that and of room for the result."""
    whole, part = picture(), np.ascontiguousarray(picture()[:500, :750])
    table = np.rint((np.arange(256) / 255) ** (1 / 1.3) * 255).astype("uint8").reshape(1, 256, 1)
    half, reference = ctypes.c_double(0.5), np.array(Image.open(sample("reference.png")))
    linear, srgb = ("colourspace", 28), ("colourspace", 22)

    def by_vips(*operations):
        return {"libvips": lambda pixels, result: vips.run(pixels, result, *operations)}

    def by_colour(function):
        return {
            "scikit-image": lambda pixels, _: np.dstack(
                [function(pixels[..., c]) for c in range(3)]
            )
        }

    yield "invert", whole, by_vips(("invert",))
    yield "levels gamma=1.3", whole, by_vips(("maplut", vips.image(table)))
    yield "crop x=500 width=4000", whole, by_vips(("extract_area", 500, 0, 4000, 4000))
    yield "resize scale=0.5", whole, by_vips(linear, ("resize", half), srgb)
    yield "resize scale=0.5 space=perceptual", whole, by_vips(("resize", half))
    yield "threshold", np.ascontiguousarray(whole[..., 1:2]), {
        "scikit-image": lambda pixels, _: (pixels > filters.threshold_otsu(pixels)) * np.uint8(255)
    }
    yield f"match-histogram file={sample('reference.png')}", whole, {
        "scikit-image": lambda pixels, _: exposure.match_histograms(
            pixels, reference, channel_axis=-1
        )
    }
    yield "morphology radius=50 shape=square", whole, by_colour(
        partial(morphology.erosion, footprint=np.ones((101, 101), bool))
    )
    yield "morphology radius=10", part, by_colour(
        partial(morphology.erosion, footprint=np.hypot(*np.mgrid[-10:11, -10:11]) <= 10.5)
    )
    yield "subtract-background radius=50", part, by_colour(
        lambda plane: plane - restoration.rolling_ball(plane, radius=50)
    )
    for recipe in ("denoise", "denoise-photo", "deconvolve", f"{examples()['develop']} grain=0.2"):
        yield recipe, whole, {}
    yield "upscale", np.ascontiguousarray(whole[::2, ::2]), {}


def run(only):
    with Engine({"GIMP_CUDA_BACKEND": "cpu", "GIMP_CUDA_MEMORY_MB": 512}) as cpu:
        cpu.call("packed", 1)
        for recipe, pixels, peers in contests(Vips()):
            name = re.sub(r" file=\S+", "", recipe) + f", {pixels.shape[1]}x{pixels.shape[0]}"
            if not re.search(only, name):
                continue
            wanted = cpu.filter(pixels, recipe) if peers else None

            def ours():
                cpu.filter(pixels, recipe)
                return cpu.milliseconds()

            def theirs(peer):
                room = np.ones_like(wanted)
                start = time.perf_counter()
                result = peer(pixels, room)
                ms = (time.perf_counter() - start) * 1000
                assert np.abs(result[::7, ::7] - wanted[::7, ::7].astype(float)).mean() < 1
                return ms

            times = take_turns(
                {"ours": ours} | {key: partial(theirs, peer) for key, peer in peers.items()}, 5
            )
            yield make_row(name, times.pop("ours"), times)

"""A procedure takes light and luminance from the image's profile. lcms2 is the judge."""

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

from harness import GIMP3
from pictures import noise, to_unit
from profiles import profile, srgb

pytestmark = pytest.mark.parametrize("name", ["Adobe RGB", "ProPhoto", "Display P3", "tables"])


def light_before_and_after(gimp, folder, own, recipe):
    pixels, path = noise(30, 40, 3, "uint16"), folder / "own.icc"
    path.write_bytes(own.bytes)
    with gimp.new_layer(pixels) as layer:
        gimp.call(
            "gimp-image-set-color-profile-from-file", layer.image, path if GIMP3 else path.as_uri()
        )
        layer.apply(recipe)
        return to_unit(pixels), own.decode(to_unit(layer.get()))


def test_luminance(gimp, tmp_path, name):
    own = profile(name)
    values, light = light_before_and_after(gimp, tmp_path, own, "desaturate mode=luminance")
    assert np.abs(light - own.luminance(values)).max() < 1e-3


def test_a_blur_averages_light(gimp, tmp_path, name):
    own = profile(name)
    values, light = light_before_and_after(
        gimp, tmp_path, own, "convolve kernel='1 1 1' space=linear"
    )
    wanted = ndimage.uniform_filter1d(own.decode(values), 3, axis=1, mode="nearest")
    assert np.abs(light - wanted).max() < 1e-3


def test_a_logo_keeps_its_colour(gimp, tmp_path, name):
    own, colour = profile(name), (200, 90, 60)
    Image.new("RGB", (40, 30), colour).save(tmp_path / "logo.png")
    recipe = f"watermark file={tmp_path}/logo.png size=2 margin=0"
    _, light = light_before_and_after(gimp, tmp_path, own, recipe)
    wanted = srgb().to_xyz(np.array(colour) / 255)
    assert np.abs(own.to_xyz(own.encode(light)) - wanted).max() < 2e-3

"""plug-in-cuda-upscale, which returns a new image."""

import numpy as np
import pytest

from accuracy import assert_agrees
from harness import CALLING_ERROR, GIMP3, Layer, PdbError
from marks import gimp3_only
from pictures import grainy, to_unit
from profiles import profile


def layers_of(gimp, image):
    return [Layer(gimp, image, each) for each in gimp.call("gimp-image-get-layers", image)[1]]


def assert_upscaled(engines, layer, pixels, scale, linear=False):
    wanted = engines("cpu", 0).filter(pixels, f"upscale scale={scale}", linear)
    assert_agrees(layer.get(), to_unit(wanted), 1 / 255)


@pytest.mark.parametrize(
    "dtype, channels, linear",
    [("uint8", 3, False), ("uint8", 2, False), ("uint16", 4, False), ("float32", 3, True)],
)
def test_it_keeps_depth_and_alpha_and_the_original(each, engines, dtype, channels, linear):
    pixels = grainy(30, 40, channels, dtype)
    with each.new_layer(pixels, linear) as layer:
        each.call("gimp-image-select-rectangle", layer.image, 2, 3, 4, 5, 6)
        each.call("gimp-image-clean-all", layer.image)
        [result] = layers_of(each, layer.run("plug-in-cuda-upscale", 2.5))
        with result:
            assert result.get().dtype == dtype and result.is_linear() == linear
            assert_upscaled(engines, result, pixels, 2.5, linear)
            assert each.call("gimp-image-undo-is-enabled", result.image)
        assert np.array_equal(layer.get(), pixels)
        assert not each.call("gimp-image-is-dirty", layer.image)


def test_it_keeps_the_profile_and_the_metadata(gimp, tmp_path):
    (path := tmp_path / "own.icc").write_bytes(profile("Adobe RGB").bytes)
    tags = '<metadata><tag name="Exif.Image.Artist">A photographer</tag></metadata>'
    with gimp.new_layer(grainy(20, 20)) as layer:
        gimp.call(
            "gimp-image-set-color-profile-from-file", layer.image, path if GIMP3 else path.as_uri()
        )
        if not GIMP3:  # whose database hides these two procedures
            gimp.call("gimp-image-set-metadata", layer.image, tags)
        [result] = layers_of(gimp, layer.run("plug-in-cuda-upscale", 2))
        with result:
            assert GIMP3 or "A photographer" in gimp.call("gimp-image-get-metadata", result.image)
            # Luminance tells the profiles apart.
            result.put(np.tile(np.array([255, 0, 0], "uint8"), (40, 40, 1)))
            grey = to_unit(result.apply("desaturate mode=luminance").get())
            wanted = profile("Adobe RGB").luminance(np.array([[[1.0, 0, 0]]]))
            assert np.abs(profile("Adobe RGB").decode(grey) - wanted).max() < 0.01


def test_it_keeps_layers_with_their_places_masks_and_locks(gimp, engines):
    below, above = grainy(30, 40), grainy(12, 16, 4)
    with gimp.new_layer(below) as layer:
        group = gimp.call("gimp-layer-group-new", layer.image)
        top = gimp.call("gimp-layer-new", layer.image, 16, 12, 1, "top", 60, 28)
        gimp.call("gimp-image-insert-layer", layer.image, group, -1, 0)
        gimp.call("gimp-image-insert-layer", layer.image, top, group, 0)
        Layer(gimp, layer.image, top).put(above)
        gimp.call("gimp-layer-set-offsets", top, -3, 7)
        gimp.call("gimp-layer-add-mask", top, gimp.call("gimp-layer-create-mask", top, 0))
        gimp.call("gimp-layer-set-lock-alpha", top, 1)
        gimp.call("gimp-item-set-lock-content", group, 1)
        gimp.call("gimp-image-set-component-active", layer.image, 1, 0)

        new_group, new_below = layers_of(gimp, layer.run("plug-in-cuda-upscale", 2))
        with new_below:
            [new_top] = gimp.call("gimp-item-get-children", new_group.id)[1]
            assert_upscaled(engines, new_below, below, 2)
            assert_upscaled(engines, Layer(gimp, new_below.image, new_top), above, 2)
            offsets = "gimp-drawable-get-offsets" if GIMP3 else "gimp-drawable-offsets"
            assert gimp.call(offsets, new_top) == [-6, 14]
            mask = Layer(gimp, new_below.image, gimp.call("gimp-layer-get-mask", new_top)).get()
            assert mask.shape == (24, 32, 1) and mask.min() == 255
            assert gimp.call("gimp-layer-get-lock-alpha", new_top)
            assert gimp.call("gimp-item-get-lock-content", new_group.id)


@gimp3_only
def test_it_enlarges_what_the_live_filters_show(gimp, engines):
    pixels = grainy(30, 40)
    with gimp.new_layer(pixels) as layer:
        layer.add_live_filter("cuda:denoise-photo")
        hidden = layer.add_live_filter("gegl:invert-gamma")
        gimp.call("gimp-drawable-filter-set-visible", hidden, 0)
        gimp.call("gimp-image-select-rectangle", layer.image, 2, 3, 4, 5, 6)
        [result] = layers_of(gimp, layer.run("plug-in-cuda-upscale", 2))
        with result:
            assert_upscaled(engines, result, engines("cpu", 0).filter(pixels, "denoise-photo"), 2)
        assert np.array_equal(layer.get(), pixels)


@pytest.mark.parametrize(
    "width, scale, words", [(9, 5, "allowed: .*1 to 4"), (140_000, 4, "would be 560000 x 4")]
)
def test_a_refusal_leaves_no_image(gimp, width, scale, words):
    with gimp.new_layer(np.zeros((1, width, 1), "uint8")) as layer:
        listing = "gimp-get-images" if GIMP3 else "gimp-image-list"
        before = gimp.call(listing)
        with pytest.raises(PdbError, match=words) as failure:
            layer.run("plug-in-cuda-upscale", scale)
        assert failure.value.status == CALLING_ERROR and gimp.call(listing) == before


def test_a_recipe_in_gimp_points_to_the_menu(gimp):
    with pytest.raises(PdbError, match="Basics > Upscale"):
        gimp.filter(grainy(9, 9), "upscale")

"""The operations as GIMP 3's filters: merged, live, stacked, and stored in XCF files."""

import numpy as np
import pytest
import tifffile

import gimp3
import oracle
from accuracy import assert_close, stated_bound
from backends import hold_to
from gimp3 import add_filter, load, save
from operations import as_operation
from pictures import scene, to_unit
from profiles import SPACES, profile
from recipes import ONE_EACH, RECIPES

pytestmark = pytest.mark.skipif(not gimp3.AVAILABLE, reason="needs GIMP 3")
BLUR = "convolve kernel='1 2 1; 2 4 2'"
ICC_TAG = 34675
# babl's conversions between GIMP's own formats, which here are the fast ones.
BABL = 2e-4


@pytest.fixture(scope="module", params=["cpu", "cuda"])
def three(request):
    with gimp3.Gimp3(**hold_to(request.param)) as made:
        yield made


def write(three, name, pixels, icc=None):
    tags = [(ICC_TAG, 7, len(icc), icc)] if icc else []
    tifffile.imwrite(three.folder / name, pixels, photometric="rgb", extratags=tags)
    return load(name)


def read(three, name):
    """A live filter gives the picture an alpha channel."""
    return tifffile.imread(three.folder / name)[..., :3]


@pytest.mark.slow
def test_each_filter_merged_and_after_reopening(three):
    pixels, script, again = scene(150, 141, 3), [], []
    opening = write(three, "in.tif", pixels)
    for name in ONE_EACH:
        step = as_operation(RECIPES[name])
        script += [opening, add_filter(*step), save(f"{name}.tif")]
        script += [opening, add_filter(*step, "append"), save(f"{name}.xcf")]
        again += [load(f"{name}.xcf"), save(f"{name}-again.tif")]
    assert "left the picture" not in three.run(*script) + three.run(*again)
    for name in ONE_EACH:
        for suffix in ("", "-again"):
            wanted = oracle.apply(pixels, RECIPES[name])
            assert_close(read(three, f"{name}{suffix}.tif"), wanted, stated_bound(RECIPES[name]))


def test_a_stack_keeps_its_text_its_choices_and_the_pixels_beneath(three):
    pixels = scene(60, 70, 3, "uint16")
    steps = [
        ("cuda:convolve", {"kernel": "# größer\n1 2 1\n2 4 2", "border": "wrap", "flip": 1}),
        ("cuda:recipe", {"recipe": "median radius=1 unsharp-mask"}),
        ("cuda:desaturate", {"mode": "value"}),
    ]
    three.run(
        write(three, "in.tif", pixels),
        *(add_filter(*step, "append") for step in steps),
        save("stack.xcf"),
    )
    three.run(
        load("stack.xcf"),
        save("stack.tif"),
        "(for-each gimp-drawable-filter-delete",
        "          (vector->list (car (gimp-drawable-get-filters layer))))",
        save("beneath.tif"),
    )
    recipe = f"{BLUR} border=wrap flip=true median radius=1 unsharp-mask desaturate mode=value"
    assert_close(read(three, "stack.tif"), oracle.apply(pixels, recipe), BABL)
    assert np.array_equal(read(three, "beneath.tif"), pixels)


def test_a_bad_value_in_a_file_leaves_the_picture(three):
    pixels = scene(40, 50, 3)
    half_typed = add_filter("cuda:convolve", {"kernel": "[[1, 2"}, "append")
    three.run(write(three, "in.tif", pixels), half_typed, save("bad.xcf"))
    assert "left the picture as it was" in three.run(load("bad.xcf"), save("bad.tif"))
    assert np.array_equal(read(three, "bad.tif"), pixels)


@pytest.mark.slow
def test_the_images_colour_space(three):
    pixels, script = np.maximum(scene(40, 50, 3, "uint16"), 4096), []
    for i, name in enumerate(SPACES):
        opening = write(three, f"{i}.tif", pixels, profile(name).bytes)
        script += [opening, add_filter("cuda:desaturate", {}), save(f"{i}-grey.tif")]
        script += [opening, add_filter(*as_operation(BLUR), "append"), save(f"{i}-blurred.tif")]
    three.run(*script)
    for i, name in enumerate(SPACES):
        space, values = profile(name), to_unit(pixels)
        grey = space.encode(space.luminance(values).repeat(3, 2))
        assert_close(read(three, f"{i}-grey.tif"), grey, BABL)
        blurred = space.encode(oracle.apply(space.decode(values), BLUR, linear=True))
        assert_close(read(three, f"{i}-blurred.tif"), blurred, BABL)

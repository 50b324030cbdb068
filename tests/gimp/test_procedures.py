"""The procedures as scripts meet them: arguments, errors, and the kinds of drawable."""

import numpy as np
import pytest

import oracle
from accuracy import assert_close
from harness import CALLING_ERROR, NONINTERACTIVE, Gimp, Layer, PdbError
from marks import gimp2_only
from pictures import noise, scene, to_unit

PIXELS = scene(60, 70, 4)


def refused(layer, procedure, *args):
    """The message of a calling error that leaves the layer as it was."""
    before = layer.get()
    with pytest.raises(PdbError) as caught:
        layer.run(procedure, *args)
    assert caught.value.status == CALLING_ERROR
    assert np.array_equal(layer.get(), before)
    return str(caught.value)


@pytest.mark.parametrize(
    "name, args, recipe",
    [
        ("desaturate", ("custom", 1, 2, 3), "mode=custom red=1 green=2 blue=3"),
        (
            "convolve",
            ("1 2; 3 4", "", "20", "0.1", 1, "rg", "keep", "wrap", "perceptual"),
            "kernel='1 2; 3 4' divisor=20 offset=0.1 flip=true channels=rg alpha=keep "
            "border=wrap space=perceptual",
        ),
        ("convolve", ("sharpen", "", "auto", "", 0, "", "", "", ""), "kernel=sharpen"),
        ("equalize", (), ""),
        ("stretch", (12,), "clip=12"),
        (
            "gaussian-blur",
            (3, "1", "mirror", "perceptual"),
            "sigma=3 sigma-y=1 border=mirror space=perceptual",
        ),
        (
            "unsharp-mask",
            (2, 1, 0.3, "wrap", "linear"),
            "sigma=2 amount=1 threshold=0.3 border=wrap",
        ),
        ("median", (4, 20, "square", "wrap"), "radius=4 percentile=20 shape=square border=wrap"),
        (
            "surface-blur",
            (3, 0.1, "wrap", "linear"),
            "radius=3 max-delta=0.1 border=wrap space=linear",
        ),
        (
            "motion-blur",
            ("zoom", 30, "", 0.2, 0.7, "", ""),
            "kind=zoom length=30 center-x=0.2 center-y=0.7",
        ),
        ("lens-blur", (5, 3, 10, 0.4, "", ""), "radius=5 blades=3 rotation=10 highlights=0.4"),
        ("denoise", ("0.1", 3, 5, "", ""), "strength=0.1 patch=3 search=5"),
        ("clahe", (2, 3), "tiles=2 clip=3"),
        ("deconvolve", (0.8, "", "", 3, "", ""), "sigma=0.8 iterations=3"),
        ("color-matrix", ("0 1 0; 0 0 1; 1 0 0", "linear"), "matrix='0 1 0; 0 0 1; 1 0 0'"),
    ],
)
def test_a_filters_procedure_is_its_recipe_step(gimp, name, args, recipe):
    with gimp.new_layer(PIXELS) as layer:
        layer.run(f"plug-in-cuda-{name}", *args)
        result = layer.get()
    assert not np.array_equal(result, PIXELS)
    assert np.array_equal(result, gimp.filter(PIXELS, f"{name} {recipe}"))


@pytest.mark.parametrize(
    "recipe, words",
    [
        ("", ["empty"]),
        ("# only a comment", ["empty"]),
        ("desaturate\n  convolv kernel=1", ["line 2, column 3", '"convolv"', '"convolve"']),
        ("median radious=3", ["column 8", '"radious"', '"radius"']),
        ("sigma=3", ["must follow"]),
        ("median radius = 3", ["needs a value"]),
        ("median radius=2 radius=3", ["twice"]),
        ("median radius=401", ["radius", "401", "0 to 400"]),
        ("median radius=1.5", ["whole number"]),
        ("gaussian-blur sigma=1,5", ["sigma", "1,5"]),
        ("gaussian-blur sigma=nan", ["sigma", "nan"]),
        ("desaturate mode=grey", ["mode", "grey", "luminance, luma"]),
        ("desaturate mode=custom red=1 green=-1 blue=0", ["sum to 0"]),
        ("equalize clip=1", ['no parameter "clip"', "opacity"]),
        ("convolve", ["kernel is needed"]),
        ("convolve kernel=1 2 1", ["needs quotes"]),
        ("convolve kernel='1 2", ["never closed"]),
        ("convolve kernel='1 2 1; 2 4'", ["kernel", "row"]),
        ("convolve kernel=box divisor=0", ["divisor is 0"]),
        ("convolve kernel=sobel alpha=weighted", ["sum to 0"]),
        ("convolve kernel=box channels=rgba", ["channels", "rgba"]),
        ("convolve kernel='1e300 1'", ["too large"]),
        ("convolve file=/no/such/file", ["/no/such/file"]),
        ("deconvolve kernel=sharpen", ["must be a blur"]),
        ("denoise patch=4", ["patch", "odd"]),
        ("lens-blur blades=2", ["blades", "3 to 16"]),
        ("color-matrix matrix='1 0; 0 1'", ["3 rows"]),
        ("equalize " * 65, ["at most 64"]),
    ],
    ids=lambda value: value[:40] if isinstance(value, str) else "",
)
def test_a_bad_recipe_names_its_cause(gimp, recipe, words):
    with gimp.new_layer(PIXELS) as layer:
        message = refused(layer, "plug-in-cuda-apply", recipe)
    assert all(word in message for word in words), message


def test_recipe_syntax(gimp):
    text = "\ufeffdesaturate\u00a0mode=\"luma\"# grey\r\n\tconvolve kernel='1 2\n3 4' # blur"
    assert_close(
        gimp.filter(PIXELS, text),
        oracle.apply(PIXELS, "desaturate mode=luma convolve kernel='1 2; 3 4'"),
    )


def test_values_out_of_range(gimp):
    with gimp.new_layer(PIXELS) as layer:
        assert "percentile" in refused(layer, "plug-in-cuda-median", 3, 101, "", "")
        assert "65536" in refused(layer, "plug-in-cuda-histogram", 1)


@gimp2_only("an argument that is left out has its default")
def test_missing_arguments(gimp):
    with gimp.new_layer(PIXELS) as layer:
        assert "number of arguments" in refused(layer, "plug-in-cuda-median", 3)
        assert "number of arguments" in refused(layer, "plug-in-cuda-apply")
        with pytest.raises(PdbError, match="not a layer"):
            gimp.call("plug-in-cuda-apply", NONINTERACTIVE, layer.image, -1, "desaturate")
        with pytest.raises(PdbError, match="number of arguments"):
            gimp.call_typed("plug-in-cuda-equalize")


def test_layers_that_cannot_be_filtered(gimp):
    with gimp.new_layer(PIXELS) as layer:
        group = Layer(gimp, layer.image, gimp.call("gimp-layer-group-new", layer.image))
        gimp.call("gimp-image-insert-layer", layer.image, group.id, -1, 0)
        gimp.call("gimp-image-reorder-item", layer.image, layer.id, group.id, 0)
        assert "group" in refused(group, "plug-in-cuda-apply", "desaturate")
        for item in (layer, group):
            gimp.call("gimp-item-set-lock-content", item.id, 1)
            assert "locked" in refused(layer, "plug-in-cuda-apply", "desaturate")
            assert layer.histogram(2)[1][4, 0] == 60 * 70
            gimp.call("gimp-item-set-lock-content", item.id, 0)
    with gimp.new_layer(PIXELS) as layer:
        gimp.call("gimp-image-convert-indexed", layer.image, 0, 0, 16, 0, 0, "")
        assert "Image > Mode > RGB" in refused(layer, "plug-in-cuda-apply", "desaturate")


@pytest.mark.parametrize("dtype", ["uint8", "uint16", "float32"])
@pytest.mark.parametrize("kind", ["mask", "channel"])
def test_masks_and_channels(each, kind, dtype):
    pixels = noise(60, 70, 1, dtype)
    with each.new_layer(scene(60, 70, 4, dtype)) as layer:
        if kind == "mask":
            item = each.call("gimp-layer-create-mask", layer.id, 0)
            each.call("gimp-layer-add-mask", layer.id, item)
        else:
            item = each.call("gimp-selection-save", layer.image)
        drawable = Layer(each, layer.image, item)
        drawable.put(pixels)
        linear = drawable.is_linear()
        assert_close(
            drawable.apply("gaussian-blur").get(), oracle.apply(pixels, "gaussian-blur", linear)
        )


def test_a_selection_that_misses_the_layer_changes_nothing(gimp):
    with gimp.new_layer(PIXELS) as layer:
        gimp.call("gimp-image-resize", layer.image, 200, 200, 0, 0)
        gimp.call("gimp-image-select-rectangle", layer.image, 2, 100, 100, 50, 50)
        assert np.array_equal(layer.apply("equalize gaussian-blur").get(), PIXELS)
        assert not layer.histogram(4)[0].any()


@pytest.mark.parametrize(
    "name, value",
    [
        ("GIMP_CUDA_BACKEND", "gpu"),
        ("GIMP_CUDA_MEMORY", "managed"),
        ("GIMP_CUDA_MEMORY_MB", "1.5G"),
    ],
)
def test_a_bad_variable_is_named(tmp_path, name, value):
    with Gimp(tmp_path, {name: value}) as gimp, gimp.new_layer(PIXELS) as layer:
        message = refused(layer, "plug-in-cuda-apply", "desaturate")
    assert name in message and value in message


def test_a_recipe_that_cannot_fit_says_what_it_needs(banded, backend, tmp_path):
    pixels, recipe = noise(700, 700), "lens-blur radius=120"
    with banded.new_layer(pixels) as layer:
        with pytest.raises(PdbError, match=r"needs \d+ MB.* 3 MB") as caught:
            layer.apply(recipe)
        assert np.array_equal(layer.get(), pixels)
    needed = str(caught.value).split("needs ")[1].split()[0]
    with Gimp(
        tmp_path, **{**backend, "env": {**backend["env"], "GIMP_CUDA_MEMORY_MB": needed}}
    ) as gimp:
        assert_close(
            gimp.filter(pixels[:300, :300], recipe), oracle.apply(pixels[:300, :300], recipe)
        )


def test_timing_says_where_the_time_went(tmp_path):
    with Gimp(tmp_path, {"GIMP_CUDA_TIMING": 1}) as gimp:
        assert to_unit(gimp.filter(PIXELS, "desaturate")).any()
        line = next(
            line for line in gimp.log().splitlines() if line.startswith("plug-in-cuda-apply")
        )
    assert [field.split("=")[0] for field in line.split()[2:]] == [
        "start",
        "read",
        "wait",
        "write",
        "merge",
        "other",
        "total",
    ]


@pytest.mark.parametrize(
    "recipe, command", [("resize scale=2", "Scale Image"), ("invert crop x=1", "Crop tool")]
)
def test_a_step_for_batches_names_gimps_own_command(gimp, recipe, command):
    pixels = scene(9, 9)
    with gimp.new_layer(pixels) as layer:
        with pytest.raises(PdbError, match=command):
            layer.apply(recipe)
        assert np.array_equal(layer.get(), pixels)

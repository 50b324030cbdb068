"""What is particular to the plug-in in GIMP 3. The other tests of this folder run there too."""

import re
import shutil
import socket
import uuid

import numpy as np
import pytest
from PIL import Image

import oracle
from accuracy import assert_agrees, assert_close, compare_histograms
from batching import INVERT, noise, read, wide_profile, write
from harness import NONINTERACTIVE, OPERATIONS, SOURCE, STRING, Gimp, Layer, PdbError
from marks import gimp3_only, needs_standin
from pictures import scene, to_unit
from recipes import RECIPES
from rig import Rig

pytestmark = gimp3_only

PIXELS = scene(60, 70, 4)
RELEASED = re.findall(
    r"^procedure (\S+) \((.*)\) -> \((.*)\)", (SOURCE / "tests/signatures.txt").read_text(), re.M
)
TYPES = {
    "gint": "int",
    "gboolean": "int",
    "GimpRunMode": "int",
    "gdouble": "float",
    "gchararray": "string",
    "GimpDoubleArray": "float-array",
    "GimpImage": "image",
    "GimpCoreObjectArray": "drawable",
}


@pytest.mark.parametrize("name, args, results", RELEASED, ids=[line[0] for line in RELEASED])
def test_each_released_procedure_has_its_arguments_and_their_help(gimp, name, args, results):
    def listed(fields):
        parts = [field.split(" ", 2) for field in fields]
        assert all(text and text != "(null)" for _, _, text in parts)
        return ", ".join(f"{TYPES[kind]} {word}" for kind, word, _ in parts)

    ours = list(map(listed, gimp.call_typed("describe", (STRING, name))))
    assert ours[0].startswith(args.replace("drawable drawable", "drawable drawables"))
    assert ours[1] == re.sub(r"int \w+, (?=\w+-array)", "", results)


@pytest.fixture(scope="module")
def timed(tmp_path_factory):
    with Gimp(tmp_path_factory.mktemp("timed"), {"GIMP_CUDA_TIMING": 1}) as running:
        yield running


def moved_tiles(gimp):
    """Whether the last call did."""
    return float(re.findall(r"^plug-in-cuda-.* read=([\d.]+)", gimp.log(), re.M)[-1]) > 0


def test_no_tile_crosses_the_pipe_unless_the_operation_would_differ(timed, tmp_path):
    (tmp_path / "k.txt").write_text("1 2 1\n0 3 1\n")
    pixels = scene(600, 700, 3)
    with timed.new_layer(pixels) as layer:
        result = layer.apply(f"convolve file='{tmp_path}/k.txt'").get()
        assert not moved_tiles(timed)
        assert_close(result, oracle.apply(pixels, "convolve kernel='1 2 1; 0 3 1'"))
        timed.call("gimp-image-select-ellipse", layer.image, 2, 5, 5, 600, 500)
        layer.apply("desaturate")
        assert not moved_tiles(timed)
        layer.apply("gaussian-blur")
        assert moved_tiles(timed)


@pytest.mark.parametrize("profile", [None, wide_profile()], ids=["sRGB", "P3"])
def test_without_the_operations_the_results_are_the_same(gimp, tmp_path, profile):
    def results(running):
        for name in ("desaturate", "gaussian-blur", "equalize"):
            with running.new_layer(PIXELS) as layer:
                if profile:
                    running.call("gimp-image-set-color-profile-from-file", layer.image, path)
                yield layer.apply(RECIPES[name]).get()

    path = tmp_path / "profile.icc"
    path.write_bytes(profile or b"")
    with Gimp(tmp_path, {"XDG_DATA_HOME": tmp_path / "nothing"}) as bare:
        for ours, theirs in zip(results(bare), results(gimp), strict=True):
            assert_agrees(ours, to_unit(theirs))


def add_layer(layer, pixels):
    gimp, (height, width, _) = layer.gimp, pixels.shape
    added = gimp.call("gimp-layer-new", layer.image, width, height, 1, "more", 100, 28)
    gimp.call("gimp-image-insert-layer", layer.image, added, -1, 0)
    other = Layer(gimp, layer.image, added)
    other.put(pixels)
    return other


def test_several_layers_are_filtered_each_by_itself_or_not_at_all(gimp):
    second = scene(30, 40, 4, seed=5)
    with gimp.new_layer(PIXELS) as layer:
        other = add_layer(layer, second)
        call = NONINTERACTIVE, layer.image, [layer.id, other.id]
        gimp.call("gimp-item-set-lock-content", other.id, 1)
        with pytest.raises(PdbError, match="locked"):
            gimp.call("plug-in-cuda-equalize", *call)
        assert np.array_equal(layer.get(), PIXELS)
        gimp.call("gimp-item-set-lock-content", other.id, 0)
        gimp.call("plug-in-cuda-equalize", *call)
        assert_close(layer.get(), oracle.apply(PIXELS, "equalize"))
        assert_close(other.get(), oracle.apply(second, "equalize"))
        with pytest.raises(PdbError, match="takes one drawable, and got 2"):
            gimp.call("plug-in-cuda-histogram", *call, 8)
        with pytest.raises(PdbError, match="drawables"):
            gimp.call("plug-in-cuda-equalize", NONINTERACTIVE, layer.image, [])


def test_an_operation_that_fails_is_the_procedures_error(tmp_path):
    with Gimp(tmp_path, {"GIMP_CUDA_BACKEND": "cuda"}, worker=None) as gimp:
        assert (gimp.profile / OPERATIONS).exists()
        with gimp.new_layer(PIXELS) as layer:
            with pytest.raises(PdbError, match="GPU"):
                layer.apply("desaturate")
            assert np.array_equal(layer.get(), PIXELS)


@needs_standin
def test_a_failure_at_any_point_leaves_every_layer_as_it_was(tmp_path):
    """GIMP asks for each layer in several chunks. The workers' launches fail ever later."""
    pictures = scene(300, 700, 4), scene(280, 400, 4, seed=5)
    with Rig(tmp_path) as rig, rig.new_layer(pictures[0]) as layer:
        layers = layer, add_layer(layer, pictures[1])
        call = "plug-in-cuda-apply", NONINTERACTIVE, layer.image, [each.id for each in layers]
        rig.settings("cuda", "explicit", budget=1)
        for n_failures in range(50):
            rig.card(fail_call="cudaLaunchKernel", fail_at=2 * n_failures + 1, fail_with="sticky")
            try:
                rig.call(*call, "invert")
                break
            except PdbError as error:
                assert "illegal memory access" in str(error)
            assert all(np.array_equal(each.get(), old) for each, old in zip(layers, pictures))
        assert n_failures >= 1 and "left " not in rig.log()
        for each, old in zip(layers, pictures):
            assert_close(each.get(), oracle.apply(old, "invert"))


def test_a_layer_is_put_back_when_the_next_one_fails(tmp_path):
    env = {"GIMP_CUDA_BACKEND": "cpu", "GIMP_CUDA_MEMORY_MB": 2}
    small, large = scene(8, 9, 4), scene(900, 900, 4)
    with Gimp(tmp_path, env) as gimp, gimp.new_layer(small) as layer:
        other, recipe = add_layer(layer, large), "invert motion-blur kind=spin angle=90"
        assert not np.array_equal(gimp.filter(small, recipe), small)
        with pytest.raises(PdbError, match="the budget is 2 MB"):
            gimp.call(
                "plug-in-cuda-apply", NONINTERACTIVE, layer.image, [layer.id, other.id], recipe
            )
        assert np.array_equal(layer.get(), small) and np.array_equal(other.get(), large)


def test_an_operation_tells_only_its_own_caller(tmp_path):
    """Another call's listener is there all the while, and hears nothing."""
    with Gimp(tmp_path, {"GIMP_CUDA_BACKEND": "cuda"}, worker=None) as gimp, gimp.new_layer(
        PIXELS
    ) as layer:
        with socket.socket(socket.AF_UNIX) as other:
            other.bind(f"\0gimp-cuda/caller/{(caller := uuid.uuid4())}")
            other.listen()
            other.setblocking(False)
            with pytest.raises(PdbError, match="GPU"):
                layer.apply("desaturate")
            with pytest.raises(BlockingIOError):
                other.accept()
            layer.add_live_filter("cuda:recipe", caller=caller)
            gimp.call("gimp-drawable-merge-filters", layer.id)
            assert b"GPU" in other.accept()[0].recv(1000)


@pytest.mark.parametrize("dtype, channels", [("uint8", 4), ("uint16", 3), ("uint8", 1)])
def test_the_histogram_is_of_what_the_live_filters_show(gimp, dtype, channels):
    pixels = scene(200, 250, channels, dtype)
    with gimp.new_layer(pixels) as layer:
        images = gimp.call("gimp-get-images")
        gimp.call("gimp-layer-set-offsets", layer.id, -10, 25)
        gimp.call("gimp-layer-set-opacity", layer.id, 40)
        live = layer.add_live_filter("gegl:invert-gamma")
        gimp.call("gimp-image-select-rectangle", layer.image, 2, 10, 45, 200, 150)
        inverted = pixels.copy()
        inverted[..., :3] = np.iinfo(dtype).max - pixels[..., :3]
        for visible, shown in ((1, inverted), (0, pixels)):
            gimp.call("gimp-drawable-filter-set-visible", live, visible)
            wanted = oracle.histogram(shown[20:170, 20:220], 64)
            compare_histograms(layer.histogram(64), wanted, exact=False)
        assert gimp.call("gimp-get-images") == images


def test_the_histogram_of_a_layer_whose_live_filter_reaches_beyond_it(gimp):
    pixels = np.dstack([scene(200, 250, 3), np.full((200, 250), 255, "uint8")])
    with gimp.new_layer(pixels) as layer:
        layer.add_live_filter("gegl:dropshadow")
        compare_histograms(layer.histogram(64), oracle.histogram(pixels, 64), exact=False)


LOAD = """(define image (car (gimp-file-load RUN-NONINTERACTIVE "in.png")))
          (define layers (car (gimp-image-get-layers image)))"""


def test_an_error_reaches_the_exit_status(batch):
    write(batch / "in.png", noise())
    call = "(plug-in-cuda-median #:image image #:drawables layers #:radius 401)"
    assert "0 to 400" in batch.script_fu(LOAD + call, status=70)


@pytest.mark.parametrize("language", ["scheme", "python"])
def test_the_manuals_scripts(batch, language):
    page = (SOURCE / "docs/scripting.md").read_text().split("## In GIMP 3")[1]
    script = re.search(rf"```{language}\n(.*?)```", page, re.S)[1]
    Image.fromarray(PIXELS).save(batch / "in.png")
    if language == "scheme":
        batch.script_fu(script)
    else:
        batch.execute(
            *"gimp-console -idf --quit --batch-interpreter=python-fu-eval -b".split(), script
        )
    assert_close(read(batch / "out.png"), oracle.apply(PIXELS, "median radius=3"))


def test_a_preset_of_gimp_2_is_found_and_left_as_it_is(batch):
    """With no variable for its profile, as in a user's home after an upgrade."""
    stored = batch.home / ".config/GIMP/2.10/gimp-cuda/presets/mine.preset"
    stored.parent.mkdir(parents=True)
    shutil.copy(SOURCE / "tests/presets/preset-v1.preset", stored)
    before = stored.read_bytes()
    del batch.env["GIMP2_DIRECTORY"]
    write(batch / "in.png", noise())
    batch.script_fu(
        LOAD,
        """(let ((image (car (gimp-file-load RUN-NONINTERACTIVE "in.png"))))
             (plug-in-cuda-apply-preset #:image image #:name "mine"
                                        #:drawables (car (gimp-image-get-layers image)))
             (gimp-file-save RUN-NONINTERACTIVE image "script.png" -1))""",
    )
    batch.run("--preset", "mine", "-o", "out", "in.png")
    assert_agrees(read(batch / "script.png"), to_unit(read(batch / "out/in.png")))
    assert not np.array_equal(read(batch / "script.png"), noise())
    assert stored.read_bytes() == before


def test_a_batch_leaves_the_users_list_of_plug_ins_alone(batch):
    """It holds their menus' labels, in their language."""
    write(batch / "a.bmp", noise())
    (batch.profile / "pluginrc").write_text("# theirs\n")
    batch.run("-r", INVERT, "-o", "out", "a.bmp")
    assert (batch.profile / "pluginrc").read_text() == "# theirs\n"


@pytest.fixture
def live_xcf(batch):
    """Pixels under a live filter that turns them grey."""
    write(batch / "in.png", noise())
    batch.script_fu(
        f"""{LOAD}
        (gimp-drawable-append-new-filter (vector-ref layers 0) "cuda:desaturate" ""
                                         LAYER-MODE-REPLACE 1.0 #:mode "value")
        (gimp-file-save RUN-NONINTERACTIVE image "live.xcf" -1)"""
    )
    return noise()


def grey(pixels):
    return pixels.max(2, keepdims=True).repeat(3, 2)


def test_a_batch_filters_what_a_live_filter_shows(batch, live_xcf):
    batch.run("-r", INVERT, "--format", "png", "-o", "out", "live.xcf")
    assert np.array_equal(read(batch / "out/live.png", "RGB"), 255 - grey(live_xcf))


def test_a_batch_keeps_a_live_filter_in_an_xcf(batch, live_xcf):
    batch.run("-r", INVERT, "-o", "out", "live.xcf")
    batch.run("-r", "convolve kernel=1", "--format", "png", "-o", "flat", "out/live.xcf")
    assert np.array_equal(read(batch / "flat/live.png", "RGB"), grey(255 - live_xcf))


def test_a_live_filter_that_gimp_discards_fails_the_file(batch, live_xcf):
    (batch.profile / OPERATIONS).unlink()
    assert "cuda:desaturate" in batch.errors("-r", INVERT, "-o", "out", "live.xcf")["live.xcf"]
    assert batch.files("out") == []

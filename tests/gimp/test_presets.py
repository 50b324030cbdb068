"""Stored presets and last values, as scripts use them. Saving is tested with the dialogs."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from harness import CALLING_ERROR, WITH_LAST_VALS, Gimp, PdbError, run_script_fu
from marks import gimp2_only

STORED = Path(__file__).parents[1] / "presets"
PIXELS = np.random.default_rng(1).integers(0, 65536, (40, 50, 4), dtype=np.uint16)

# What the files of format version 1 mean. They are users' files: never write them anew.
CONVOLVE = (
    "convolve kernel='3x2+0+1: 1 2 3 -4 5.5 6' divisor=12.5 offset=0.125 flip=true "
    "channels=rb alpha=separate border=mirror space=perceptual"
)
STEPS = [
    CONVOLVE,
    "desaturate mode=custom red=0.5 green=0.125 blue=0.375",
    "stretch clip=2.5",
    "equalize",
]


@pytest.fixture(scope="module")
def gimp(tmp_path_factory):
    with Gimp(tmp_path_factory.mktemp("presets")) as running:
        yield running


@pytest.fixture
def store(gimp):
    folder = gimp.profile / "gimp-cuda"
    for kind in ("presets", "last-used"):
        shutil.rmtree(folder / kind, ignore_errors=True)
        (folder / kind).mkdir(parents=True)
    return folder


def run_preset(gimp, name):
    with gimp.new_layer(PIXELS) as layer:
        layer.run("plug-in-cuda-apply-preset", name)
        return layer.get()


def repeat(gimp, procedure):
    with gimp.new_layer(PIXELS) as layer:
        gimp.call(procedure, WITH_LAST_VALS, layer.image, layer.id)
        return layer.get()


def test_a_preset_of_version_1_opens_whole(gimp, store):
    shutil.copyfile(STORED / "preset-v1.preset", store / "presets/Grün 50%25 %2F 灰.preset")
    assert np.array_equal(run_preset(gimp, "Grün 50% / 灰"), gimp.filter(PIXELS, " ".join(STEPS)))


def test_last_values_of_version_1_open_whole(gimp, store):
    shutil.copyfile(STORED / "last-used-v1.preset", store / "last-used/convolve.preset")
    assert np.array_equal(repeat(gimp, "plug-in-cuda-convolve"), gimp.filter(PIXELS, CONVOLVE))


@gimp2_only("scripts are written differently")
def test_script_fu_runs_a_preset(gimp, store):
    shutil.copyfile(STORED / "preset-v1.preset", store / "presets/grey.preset")
    output = run_script_fu(
        gimp.env,
        """
        (let* ((image (car (gimp-image-new 4 4 RGB)))
               (layer (car (gimp-layer-new image 4 4 RGB-IMAGE "l" 100 0))))
          (gimp-image-insert-layer image layer 0 0)
          (gimp-drawable-set-pixel layer 1 1 3 #(200 0 0))
          (plug-in-cuda-apply-preset RUN-NONINTERACTIVE image layer "grey")
          (let ((pixel (cadr (gimp-drawable-get-pixel layer 1 1))))
            (gimp-message (if (= (aref pixel 0) (aref pixel 1)) "it is grey" "it is red"))))""",
    )
    assert "it is grey" in output


def test_repeat_without_stored_values_takes_the_defaults(gimp, store):
    assert np.array_equal(repeat(gimp, "plug-in-cuda-stretch"), gimp.filter(PIXELS, "stretch"))
    with pytest.raises(PdbError, match="no steps"):
        repeat(gimp, "plug-in-cuda-apply")


def test_repeat_refuses_another_filters_values(gimp, store):
    shutil.copyfile(STORED / "last-used-v1.preset", store / "last-used/stretch.preset")
    with pytest.raises(PdbError, match="not those of stretch"):
        repeat(gimp, "plug-in-cuda-stretch")


def test_a_script_leaves_the_last_values_alone(gimp, store):
    gimp.filter(PIXELS, "equalize")
    assert not list((store / "last-used").iterdir())


@pytest.mark.parametrize(
    "content, cause",
    [
        (b"", "damaged"),
        (b"\xff\x00\x01 binary", "Cannot use"),
        (b"[gimp-cuda]\nrecipe=equalize\nversion=one\n", "damaged"),
        (b"[gimp-cuda]\nrecipe=equalize\nversion=2\n", "format version 2"),
        (b"[gimp-cuda]\nrecipe=stretch clip=99\nversion=1\n", "clip"),
        (b"[gimp-cuda]\nrecipe=convolve file=gone.txt\nversion=1\n", "gone.txt"),
    ],
)
def test_an_unusable_file_is_reported_and_kept(gimp, store, content, cause):
    for file, use, name in (
        ("presets/p", run_preset, "p"),
        ("last-used/apply", repeat, "plug-in-cuda-apply"),
    ):
        path = store / f"{file}.preset"
        path.write_bytes(content)
        with pytest.raises(PdbError, match=cause) as failure:
            use(gimp, name)
        assert str(path) in str(failure.value)
        assert path.read_bytes() == content


def test_a_file_that_was_cut_short_is_never_taken_for_a_shorter_recipe(gimp, store):
    whole = (STORED / "preset-v1.preset").read_bytes().rstrip()
    for length in range(len(whole) - 1, 0, -11):
        (store / "presets/p.preset").write_bytes(whole[:length])
        with pytest.raises(PdbError, match="Cannot use"):
            run_preset(gimp, "p")


@pytest.mark.parametrize(
    "name, message",
    [
        ("sharpen", 'The nearest is "Sharpen more"'),
        ("../last-used/convolve", "There is no preset"),
        ("", "not empty"),
    ],
)
def test_an_unknown_name_is_a_calling_error(gimp, store, name, message):
    shutil.copyfile(STORED / "preset-v1.preset", store / "presets/Sharpen more.preset")
    shutil.copyfile(STORED / "last-used-v1.preset", store / "last-used/convolve.preset")
    with pytest.raises(PdbError, match=message) as failure:
        run_preset(gimp, name)
    assert failure.value.status == CALLING_ERROR

"""--name: results are named from a pattern, inside the output folder, and never two alike."""

import os

import numpy as np
import pytest
from PIL import Image

from batching import INVERT, noise, read, write
from marks import each_route


@each_route
def test_the_size_in_a_name_is_the_upright_results(batch, via):
    pixels = write(batch / "in/wide.v2.png", noise(24, 32))
    exif = Image.Exif()
    exif[0x112] = 6
    write(batch / "in/below/turned.jpg", noise(16, 40), exif=exif)
    job = ("--via", via, "-R", "-r", INVERT, "--name", "{stem}-{width}x{height}", "-o", "out", "in")
    planned = batch.report("--dry-run", *job)
    assert not (batch.work / "out").exists()
    batch.run(*job)
    names = ["below/turned-16x40.jpg", "wide.v2-32x24.png"]
    assert batch.files("out") == names
    assert sorted(line["output"] for line in planned.values()) == [f"out/{n}" for n in names]
    assert read(batch / "out" / names[0]).shape == (40, 16, 3)
    assert np.array_equal(read(batch / "out" / names[1], "RGB"), 255 - pixels)
    assert {line["status"] for line in batch.report("--skip-existing", *job).values()} == {
        "skipped"
    }


def test_a_pattern_may_make_folders_and_a_stem_stays_text(direct):
    write(direct / "in/{width} 100%s é.png", noise())
    pattern = "{width}/{{{stem}}}"
    direct.run("-r", INVERT, "--histogram", "--format", "tif", "--name", pattern, "-o", "out", "in")
    name = "32/{{width} 100%s é}.tif"
    assert direct.files("out") == [name, f"{name}.histogram.csv"]


@pytest.mark.parametrize(
    "pattern, cause",
    [
        ("../{stem}", "inside the output folder"),
        ("a/../../{stem}", "inside the output folder"),
        ("/{stem}", "inside the output folder"),
        ("{stem}/", "inside the output folder"),
        ("", "inside the output folder"),
        ("{name}", "fields can only be"),
        ("{stem", "fields can only be"),
        ("{stem}.jpg", "--format chooses"),
    ],
)
def test_a_bad_pattern_is_refused(direct, pattern, cause):
    write(direct / "a.png", noise())
    assert cause in direct.run("-r", INVERT, "--name", pattern, "-o", "o", "a.png", status=2).stderr
    assert os.listdir(direct.work) == ["a.png"]


def test_a_stem_cannot_lead_out_of_the_folder(direct):
    for name in ("...png", "a.png"):
        write(direct / f"in/{name}", noise(), format="PNG")
    errors = direct.errors("-r", INVERT, "--name", "{stem}/x", "-o", "out", "in/...png", "in/a.png")
    assert "inside the output folder" in errors["...png"]
    assert direct.files(".") == ["in/...png", "in/a.png", "out/a/x.png"]


@pytest.mark.parametrize("pattern", ["same", "{width}x{height}"])
def test_names_that_clash_are_refused_before_any_work(direct, pattern):
    for name, width in (("a", 32), ("b", 40), ("c", 32)):
        write(direct / f"in/{name}.png", noise(24, width))
    said = direct.run("-r", INVERT, "--name", pattern, "-o", "out", "in", status=2).stderr
    assert '"in/a.png" and "in/c.png" would both become' in said
    assert not (direct.work / "out").exists()


def test_a_result_may_not_replace_another_input(direct):
    write(direct / "in/a.png", noise())
    kept = write(direct / "in/a-web.png", noise(seed=1))
    job = ("-r", INVERT, "--overwrite", "--name", "{stem}-web", "-o", "in", "in")
    assert "which is the input" in direct.run(*job, status=2).stderr
    assert np.array_equal(read(direct / "in/a-web.png"), kept)


def test_a_file_that_cannot_be_measured_fails_alone(direct):
    write(direct / "in/a.png", noise())
    (direct / "in/b.png").write_bytes((direct / "in/a.png").read_bytes()[:20])
    errors = direct.errors("-r", INVERT, "--name", "{stem}-{width}", "-o", "out", "in")
    assert errors["b.png"] and not errors["a.png"]
    assert direct.files("out") == ["a-32.png"]

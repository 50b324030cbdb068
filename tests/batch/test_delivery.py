"""The batch's options for where and how results arrive."""

import os

import numpy as np
import pytest

from batching import INVERT, noise, read, write
from marks import each_route

LONG_AGO = 1_000_000_000_123_456_789  # nanoseconds


@each_route
def test_a_format_alone_only_converts(batch, via):
    pixels = write(batch / "a.png", noise())
    batch.run("--via", via, "--format", "tif", "-o", "out", "a.png")
    assert batch.files("out") == ["a.tif"]
    assert np.array_equal(read(batch / "out/a.tif", "RGB"), pixels)


def test_a_histogram_with_a_format_and_no_recipe_writes_no_picture(direct):
    write(direct / "a.png", noise())
    direct.run("--histogram", "--format", "tif", "-o", "out", "a.png")
    assert direct.files("out") == ["a.png.histogram.csv"]


@each_route
def test_dates_are_kept_only_when_asked(batch, via):
    pixels = write(batch / "in/a.png", noise())
    os.utime(batch / "in/a.png", ns=(0, LONG_AGO))
    then = (batch / "in/a.png").stat().st_mtime_ns
    for folder, options in (("new", []), ("old", ["--keep-dates"])):
        batch.run("--via", via, "-r", INVERT, *options, "-o", folder, "in")
    assert (batch / "new/a.png").stat().st_mtime_ns > then
    assert (batch / "old/a.png").stat().st_mtime_ns == then

    batch.run("-r", INVERT, "--keep-dates", "--overwrite", "-o", "in", "in")
    assert (batch / "in/a.png").stat().st_mtime_ns == then
    assert np.array_equal(read(batch / "in/a.png"), 255 - pixels)


def test_a_dry_run_names_what_the_job_then_writes(direct):
    for name in ("a.png", "b c.jpg", "below/d.png"):
        write(direct / f"in/{name}", noise())
    job = ("-r", INVERT, "-R", "--histogram", "--format", "tif", "-o", "out", "in")
    lines = direct.run("--dry-run", *job).stdout.splitlines()
    assert lines[0] == "in/a.png -> out/a.tif"
    assert not (direct.work / "out").exists()
    direct.run(*job)
    assert sorted(line.split(" -> out/")[1] for line in lines) == direct.files("out")


def test_a_dry_run_tells_what_would_fail_and_replaces_nothing(direct):
    pixels = write(direct / "in/a.png", noise())
    write(direct / "in/b.png", noise())
    write(direct / "out/a.png", pixels)
    job = ("--dry-run", "-r", INVERT, "-o", "out", "in")
    for options, first, status in (
        ([], "failed", 1),
        (["--skip-existing"], "skipped", 0),
        (["--overwrite"], "planned", 0),
    ):
        report = direct.report(*options, *job, status=status)
        assert [line["status"] for line in report.values()] == [first, "planned"]
    assert direct.files("out") == ["a.png"]
    assert np.array_equal(read(direct / "out/a.png"), pixels)


@pytest.mark.parametrize("name", ["one.jpg", "there/ONE.PNG", "-"])
def test_an_output_that_is_named_like_a_file_makes_no_folder(direct, name):
    write(direct / "a.png", noise())
    job = ("-r", INVERT, "--overwrite", "a.png", "-o")
    assert "-o takes a folder" in direct.run(*job, name, status=2).stderr
    assert os.listdir(direct.work) == ["a.png"]
    direct.run(*job, f"{name}/")
    direct.run(*job, name)  # now that it is a folder
    assert direct.files(name) == ["a.png"]

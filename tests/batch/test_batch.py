"""gimp-cuda-batch's command line: inputs, names, recipes and what it prints."""

import csv
import json
import os
import pty
import re
import shutil
import subprocess

import numpy as np
import pytest

from batching import INVERT, SAME, noise, quarters, read, write
from harness import SOURCE
from marks import each_route, needs, needs_standin


NO_GIMP = ("--gimp", "/nonexistent/gimp-console")


def test_filters_files_in_silence(batch):
    pictures = {f"{i}.png": write(batch / f"in/{i}.png", noise(seed=i)) for i in range(5)}
    result = batch.run("-r", INVERT, "-j2", "-o", "new/out", *(f"in/{n}" for n in pictures))
    assert result.stdout == ""
    assert [line for line in result.stderr.splitlines() if "on the CPU" not in line] == []
    assert batch.files("new/out") == sorted(pictures)
    for name, pixels in pictures.items():
        assert np.array_equal(read(batch / f"new/out/{name}"), 255 - pixels)
        assert np.array_equal(read(batch / f"in/{name}"), pixels)


@pytest.mark.parametrize("locale, via", [("C", "direct"), ("C", "gimp"), ("C.UTF-8", "direct")])
def test_names_are_data(batch, locale, via):
    names = [
        "two words",
        'a") (gimp-quit 0) ("',
        "it's $(touch run) `touch run`; *",
        "back\\slash\\",
        "(round) [square] {curly} %s %n #1 ?",
        "照片 漢字",
        "line\nbreak\ttab\x1b[2J",
        "-r",
        os.fsdecode(b"latin-1 \xe9"),
        "x" * 251,
    ]
    files = [name + kind for name in names for kind in (".png", ".tif")]
    folder, out = 'in "一" \\', os.fsdecode(b"file:/out %20 '\xff")
    pixels = noise()
    for name in files:
        write(batch / f"{folder}/{name}", pixels)
    report = batch.report("-r", INVERT, "--via", via, "-o", out, folder, env={"LC_ALL": locale})
    assert {line["output"] for line in report.values()} == {f"{out}/{name}" for name in files}
    assert batch.files(out) == sorted(files)
    assert sorted(os.listdir(batch.work)) == sorted([folder, "file:"])
    for name in files:
        assert np.array_equal(read(batch / f"{out}/{name}"), 255 - pixels)


def test_a_name_cannot_steer_the_terminal(batch):
    result = batch.run("-r", SAME, "-o", "out", "a\x1b[2J\nb.png", status=1)
    assert "a\\x1b[2J\\x0ab.png: No such file" in result.stderr


def test_folders(batch):
    for name in ("a.png", "B.PNG", "x/a.png", "x/y/c.jpg", ".hidden/d.png", "out/old.png"):
        write(batch / f"in/{name}", quarters())
    (batch / "in/notes.txt").write_text("not an image")
    (batch / "in/x/circle").symlink_to("..")
    result = batch.run("-r", SAME, "-o", "flat", "in")
    assert batch.files("flat") == ["B.PNG", "a.png"]
    assert "not named as images: 1" in result.stderr
    batch.run("-r", SAME, "--recursive", "-o", "in/out", "in/")
    assert batch.files("in/out") == ["B.PNG", "a.png", "old.png", "x/a.png", "x/y/c.jpg"]


@pytest.mark.parametrize(
    "args, text, second",
    [
        ((), "a.png\r\n\r\nb c.png\na.png\n", "b c.png"),
        (("-0", "-"), "./a.png\0b\nc.png", "b\nc.png"),
    ],
)
def test_list_on_standard_input(batch, args, text, second):
    for name in ("a.png", second):
        write(batch / name, noise())
    batch.run("-r", SAME, "-o", "out", *args, stdin=text)
    assert batch.files("out") == ["a.png", second]


def test_dots_after_a_link_mean_what_they_do_to_the_system(batch):
    pixels = write(batch / "real/a.png", noise())
    write(batch / "a.png", noise(seed=1))
    (batch / "real/below").mkdir()
    (batch / "link").symlink_to("real/below")
    batch.run("-r", SAME, "-o", "link/../out", "link/../a.png")
    assert np.array_equal(read(batch / "real/out/a.png"), pixels)


def test_recipe_from_a_file_or_a_preset(batch):
    pixels = write(batch / "a.png", noise())
    (batch / "minus one.csv").write_text("-1\n")
    text = "# invert\r\nconvolve file='minus one.csv'\r\n  space=perceptual\r\n"
    (batch / "recipe.txt").write_text(text, encoding="utf-16", newline="")
    presets = batch.profile / "gimp-cuda" / "presets"
    presets.mkdir(parents=True)
    (presets / "负片.preset").write_text(f"[gimp-cuda]\nversion=1\nrecipe={INVERT}\n")
    batch.run("-f", "recipe.txt", "-o", "file", "a.png")
    batch.run("--preset", "负片", "-o", "preset", "a.png")
    for out in ("file", "preset"):
        assert np.array_equal(read(batch / f"{out}/a.png"), 255 - pixels)


@pytest.mark.parametrize(
    "args, message",
    [
        ("-r desaturat -o out a.png", "line 1, column 1.*desaturate"),
        ("-f none.txt -o out a.png", "none.txt"),
        ("-p none -o out a.png", "none"),
        ("-o out a.png", "one recipe"),
        ("-r desaturate -r equalize -o out a.png", "one recipe"),
        ("-r desaturate a.png", "output folder"),
        ("-r desaturate -o out", "No images"),
        ("-r desaturate -o out empty", "No images"),
        ("-r desaturate -o out --frobnicate a.png", "--frobnicate"),
        ("-r desaturate -o out --format doc a.png", "doc.*jpg, png"),
        ("-r desaturate -o out --format pdf a.png", "pdf.*jpg, png"),
        ("-r desaturate -o out --quality 0 a.png", "1 to 100"),
        ("-r desaturate -o out -j two a.png", "whole number"),
        ("-r desaturate -o out --bins 1 a.png", "2 to 65536"),
        ("-r desaturate -o out --histogram-format doc a.png", "csv"),
        ("-r desaturate -o out --overwrite --skip-existing a.png", "not both"),
        ("-r desaturate -o out a.jpg a.png x/a.png", '"a.png" and "x/a.png".*"out/a.png"'),
        ("-r desaturate -o out --overwrite --format tif a.png a.jpg", '"out/a.tif"'),
        ("-r desaturate -o x --overwrite a.png link.png", 'the input "link.png"'),
    ],
)
def test_usage_errors_come_before_any_work(batch, args, message):
    for name in ("a.png", "a.jpg", "x/a.png"):
        write(batch / name, noise())
    (batch / "link.png").symlink_to("x/a.png")
    (batch / "empty").mkdir()
    result = batch.run(*NO_GIMP, *args.split(), status=2)
    assert re.search(message, result.stderr)
    assert not (batch / "out").exists()


def test_bad_environment_is_a_usage_error(batch):
    result = batch.run("-r", SAME, "-o", "out", "a.png", env={"GIMP_CUDA_BACKEND": "gpu"}, status=2)
    assert "GIMP_CUDA_BACKEND" in result.stderr


def test_existing_outputs(batch):
    old, new = write(batch / "in/old.png", noise()), write(batch / "in/new.png", noise(seed=1))
    kept = batch / "out/old.png"
    kept.write_text("precious")
    kept.chmod(0o640)

    report = batch.report("-r", INVERT, "-o", "out", "in", status=1)
    assert "--overwrite" in report["in/old.png"]["error"]
    assert np.array_equal(read(batch / "out/new.png"), 255 - new)

    report = batch.report(*NO_GIMP, "-r", SAME, "--skip-existing", "-o", "out", "in")
    assert [line["status"] for line in report.values()] == ["skipped", "skipped"]
    assert kept.read_text() == "precious"

    batch.run("-r", INVERT, "--overwrite", "-o", "out", "in")
    assert np.array_equal(read(kept), 255 - old)
    assert kept.stat().st_mode & 0o777 == 0o640
    assert batch.files("out") == ["new.png", "old.png"]


def test_in_place_only_when_asked(batch):
    pixels = write(batch / "in/a.png", noise())
    batch.run("-r", INVERT, "-o", "in", "in", status=1)
    assert np.array_equal(read(batch / "in/a.png"), pixels)
    batch.run("-r", INVERT, "--overwrite", "-o", "in", "in", "in/a.png")
    assert np.array_equal(read(batch / "in/a.png"), 255 - pixels)


def test_histograms(batch):
    pixels = write(batch / "a.png", noise())
    batch.run("-r", INVERT, "--histogram", "-o", "out", "a.png")
    assert batch.files("out") == ["a.png", "a.png.histogram.csv"]
    table = (batch / "out/a.png.histogram.csv").read_text()
    rows = list(csv.DictReader(line for line in table.splitlines() if line[0] != "#"))
    expected = np.bincount(255 - pixels[..., 0].ravel(), minlength=256)
    assert [float(row["red"]) for row in rows] == list(expected)

    # A resumed job writes the one output that is missing.
    (batch / "out/a.png.histogram.csv").unlink()
    (batch / "out/a.png").write_text("precious")
    batch.run("-r", INVERT, "--histogram", "--skip-existing", "-o", "out", "a.png")
    assert (batch / "out/a.png.histogram.csv").read_text() == table
    assert (batch / "out/a.png").read_text() == "precious"

    batch.run("--histogram-format", "json", "--bins", "4", "-o", "only", "a.png")
    assert batch.files("only") == ["a.png.histogram.json"]
    channels = json.loads((batch / "only/a.png.histogram.json").read_text())["channels"]
    assert channels["blue"]["counts"] == list(np.bincount(pixels[..., 2].ravel() // 64))


def test_a_terminal_gets_a_progress_bar(batch):
    for i in range(6):
        write(batch / f"in/{i}.png", noise(1500, 1500))
    batch.env["TERM"] = "xterm"
    ours, theirs = pty.openpty()
    process = batch.start("-r", SAME, "-j", "1", "--via", "gimp", "-o", "out", "in", stderr=theirs)
    os.close(theirs)
    shown = b""
    with open(ours, "rb", buffering=0) as terminal, pytest.raises(OSError):
        while chunk := terminal.read(4096):
            shown += chunk
    assert process.wait() == 0
    assert re.search(rb"\r\[#+ +\] [1-5]/6  \d+:\d\d left", shown)
    assert shown.endswith(b"6 done, 0 skipped, 0 failed\r\n")


def test_verbose_shows_what_gimp_prints(batch):
    write(batch / "a.png", noise())
    args = ("-r", SAME, "--format", "xcf", "--overwrite", "-o", "out", "a.png")
    assert "gimp: " not in batch.run(*args).stderr
    assert re.search("^gimp: .", batch.run("--verbose", *args).stderr, re.M)


def test_missing_gimp_or_plug_in_is_explained(batch):
    write(batch / "a.ico", noise())
    args = ("-r", SAME, "--format", "png", "-o", "out", "a.ico")
    assert "apt install gimp" in batch.run(*args, env={"PATH": "/nonexistent"}, status=1).stderr
    assert "ended while it was starting" in batch.run(*args, "--gimp", "false", status=1).stderr
    (batch.profile / "gimprc").write_text('(plug-in-path "${gimp_dir}/elsewhere")')
    result = batch.run(*args, status=1)
    assert "make install-user" in result.stderr and "1 not reached" in result.stderr


@needs_standin
def test_gimps_share_a_small_card(batch):
    batch.use_standin(memory_mb=1500)
    pictures = [write(batch / f"in/{i}.png", noise(seed=i)) for i in range(4)]
    env = {"GIMP_CUDA_BACKEND": "cuda"}
    batch.run("-r", INVERT, "-j", "4", "--via", "gimp", "-o", "out", "in", env=env)
    for i, pixels in enumerate(pictures):
        assert np.array_equal(read(batch / f"out/{i}.png"), 255 - pixels)


@each_route
def test_a_gpu_that_is_required_stops_the_job_at_once(batch, via):
    write(batch / "a.png", noise())
    env = {"GIMP_CUDA_BACKEND": "cuda", "CUDA_VISIBLE_DEVICES": ""}
    result = batch.run("-r", SAME, "--via", via, "-o", "out", "a.png", env=env, status=1)
    assert "The GPU is required" in result.stderr and "1 not reached" in result.stderr


def test_list_shows_every_filter_that_gimp_has(batch):
    listed = batch.run("--list").stdout
    names = re.findall(r"^([a-z-]+): ", listed, re.MULTILINE)
    pluginrc = (batch.profile / "pluginrc").read_text(errors="replace")
    procedures = set(re.findall(r'proc-def "plug-in-cuda-([a-z-]+)"', pluginrc))
    filters = {p for p in procedures if not re.match("apply|batch|histogram|info|select", p)}
    assert set(names) == filters | {"crop", "resize", "upscale"}
    assert re.search(r"border=extend +extend, mirror, wrap, transparent", listed)


@needs("groff")
def test_help_version_and_man_page_agree(batch):
    assert re.fullmatch(r"gimp-cuda-batch \d+\.\d+\.\d+\n", batch.run("--version").stdout)
    page = SOURCE / "batch/cli/gimp-cuda-batch.1"
    formatted = batch.execute("groff", "-man", "-ww", "-Tascii", "-P-cbu", "-rHY=0", page)
    assert formatted.stderr == ""
    in_page = formatted.stdout.split("\nOPTIONS")[1]
    option = r"--[a-z][a-z-]+"
    assert set(re.findall(option, batch.run("--help").stdout)) == set(re.findall(option, in_page))


def manual_examples():
    text = "".join(path.read_text() for path in sorted((SOURCE / "docs").glob("batch*.md")))
    return re.findall(r"```(?:ba)?sh\n(.*?)```", text, re.DOTALL)


PHOTOS = [f"{name}.jpg" for name in ("a", "b c", "d's", "e")]
# A word that only one example has, and the folder and files that it must make.
RESULTS = {
    "out/": PHOTOS,
    "web/": [name.replace(".jpg", ".webp") for name in PHOTOS],
    "tree/": PHOTOS + ["trip/f.png"],
    "grey/": ["f.png"],
    "levels/": [name + ".histogram.json" for name in PHOTOS],
    "converted/": [],
    "listed/": PHOTOS,
    "cards/": PHOTOS,
    "shared/": PHOTOS,
    "public/": PHOTOS,
    "cluster/": PHOTOS,
    "script/": [name.replace(".jpg", ".png") for name in PHOTOS],
}


@pytest.mark.parametrize(
    "example", manual_examples(), ids=lambda text: re.findall(r"\w+/", text)[-1]
)
def test_examples_in_the_manual(batch, example):
    if "parallel" in example and not shutil.which("parallel"):
        pytest.skip("needs GNU parallel")
    for name in PHOTOS + ["trip/f.png"]:
        write(batch / f"photos/{name}", quarters())
    subprocess.run("ls photos/*.jpg > files.txt", shell=True, cwd=batch.work, check=True)
    for task in range(4 if "SBATCH" in example else 1):
        env = {"SLURM_ARRAY_TASK_ID": str(task), "GIMP_CUDA_BACKEND": "auto"}
        batch.execute("bash", "-e", "-o", "pipefail", "-c", example, env=env)
    folders = [folder for folder in RESULTS if folder in example]
    assert folders
    for folder in folders:
        assert batch.files(folder) == RESULTS[folder]

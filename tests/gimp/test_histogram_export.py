"""plug-in-cuda-histogram-export: the tables against NumPy, the plots' bars, and what can fail."""

import csv
import json
import os
import subprocess
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

from harness import (
    CALLING_ERROR,
    EXECUTION_ERROR,
    WITH_LAST_VALS,
    Gimp,
    PdbError,
    make_profile,
    run_script_fu,
)
from marks import gimp2_only, needs
from locales import locale_env

CHANNELS = ["value", "red", "green", "blue", "alpha", "luma"]
STATS = ["weight", "mean", "deviation", "median", "min", "max"]
FORMATS = ["csv", "json", "png", "svg"]
NOISE = np.random.default_rng(4).integers(0, 256, (23, 31, 4), np.uint8)


def export(gimp, pixels, bins, path):
    with gimp.new_layer(pixels) as layer:
        layer.run("plug-in-cuda-histogram-export", bins, path)
    return path


def read_table(path):
    """{channel: {"counts": [...], "mean": ..., ...}} from either format."""
    if path.suffix == ".json":
        return json.loads(path.read_text(), parse_constant=pytest.fail)["channels"]
    rows = list(csv.DictReader(path.read_text().splitlines()))
    return {
        name: {
            "counts": [float(row[name]) for row in rows if row["bin"].isdigit()],
            **{row["bin"][1:]: float(row[name]) for row in rows if row["bin"][0] == "#"},
        }
        for name in CHANNELS
    }


@pytest.mark.parametrize("bins", [2, 7, 256, 65536])
@pytest.mark.parametrize("kind", ["csv", "json"])
def test_a_table_holds_the_counts_and_statistics(gimp, tmp_path, kind, bins):
    table = read_table(export(gimp, NOISE, bins, tmp_path / f"h.{kind}"))
    with gimp.new_layer(NOISE) as layer:
        counts, stats = layer.histogram(bins)
    assert list(table) == CHANNELS
    assert [table[name]["counts"] for name in CHANNELS] == counts.tolist()
    assert [[table[name][key] for key in STATS] for name in CHANNELS] == stats.tolist()

    green, weights = NOISE[..., 1].ravel().astype(int), NOISE[..., 3].ravel() / 255
    expected = np.bincount(np.minimum(green * bins // 255, bins - 1), weights, bins)
    assert table["green"]["counts"] == pytest.approx(expected)
    assert table["green"]["mean"] == pytest.approx(np.average(green / 255, weights=weights))


@pytest.mark.parametrize("kind", ["csv", "json"])
def test_a_table_reports_values_out_of_range(gimp, tmp_path, kind):
    pixels = np.full((1, 10, 3), 0.25, np.float32)
    pixels[0, :7, 0] = [-0.5, 1.5, 2, np.inf, np.nan, np.nan, 1]
    table = read_table(export(gimp, pixels, 2, tmp_path / f"h.{kind}"))
    assert [table["red"][key] for key in ("below", "above", "nan")] == [1, 3, 2]
    assert [table["blue"][key] for key in ("below", "above", "nan")] == [0, 0, 0]
    assert table["red"]["counts"] == [4, 4]
    assert table["red"]["mean"] == pytest.approx(4.75 / 8, abs=1e-5)


def test_numpy_reads_the_bins_of_a_csv(gimp, tmp_path):
    path = export(gimp, np.array([[[0], [255], [255], [255]]], np.uint8), 2, tmp_path / "h.csv")
    assert np.loadtxt(path, delimiter=",", skiprows=1).tolist() == [
        [0, 0, 0.5, 1, 1, 1, 1, 0, 1],
        [1, 0.5, 1, 3, 3, 3, 3, 4, 3],
    ]
    assert {line.count(",") for line in path.read_text().splitlines()} == {8}


def render(path):
    if path.suffix == ".svg":
        root = ElementTree.parse(path).getroot()
        assert not root.findall(".//{*}image"), "the SVG holds a bitmap"
        subprocess.run(
            [
                "rsvg-convert",
                "-w",
                root.get("viewBox").split()[2],
                "-o",
                path.with_suffix(".png"),
                path,
            ],
            check=True,
            timeout=60,
        )
    return np.asarray(Image.open(path.with_suffix(".png")).convert("RGB"), int)


# The overlaid plot at the top of the sheet.
TOP_PLOT = np.s_[46:366, 96:1240]


def bar_heights(picture, channel):
    """How much of each column of the top plot is in one primary's colour."""
    plot = picture[TOP_PLOT]
    return (plot[..., channel] - np.delete(plot, channel, 2).max(2) > 60).mean(0)


@pytest.mark.parametrize("kind", ["png", pytest.param("svg", marks=needs("rsvg-convert"))])
def test_a_plot_has_bars_of_the_right_place_and_height(gimp, tmp_path, kind):
    pixels = np.tile(np.array([10, 100, 250], np.uint8), (1, 8, 1))
    pixels[0, :2, 0] = 150
    picture = render(export(gimp, pixels, 4, tmp_path / f"h.{kind}"))
    middles = [143, 429, 715, 1001]
    for channel, expected in enumerate([[0.75, 0, 0.25, 0], [0, 1, 0, 0], [0, 0, 0, 1]]):
        assert bar_heights(picture, channel)[middles] == pytest.approx(expected, abs=0.01)


def test_a_spike_survives_more_bins_than_columns(gimp, tmp_path):
    pixels = np.array([[[12345, 30001, 50002]]], np.uint16)
    picture = render(export(gimp, pixels, 65536, tmp_path / "h.png"))
    for channel in range(3):
        (column,) = np.flatnonzero(bar_heights(picture, channel) == 1)
        assert column == pytest.approx(pixels[0, 0, channel] / 65536 * 1144, abs=1)


def test_a_transparent_layer_exports_empty_plots_and_zeros(gimp, tmp_path):
    pixels = np.zeros((4, 4, 4), np.uint8)
    assert render(export(gimp, pixels, 16, tmp_path / "h.png"))[TOP_PLOT].min() > 200
    red = read_table(export(gimp, pixels, 16, tmp_path / "h.json"))["red"]
    assert red["counts"] == [0] * 16 and [red[key] for key in STATS] == [0] * 6


@pytest.mark.parametrize("locale", ["de_DE", "zh_CN"])
@pytest.mark.slow
def test_the_bytes_are_the_same_in_every_locale(gimp, tmp_path, locale):
    with Gimp(tmp_path, env=locale_env(locale)) as foreign:
        for kind in FORMATS:
            assert (
                export(foreign, NOISE, 7, tmp_path / f"foreign.{kind}").read_bytes()
                == export(gimp, NOISE, 7, tmp_path / f"plain.{kind}").read_bytes()
            ), kind


def test_any_name_and_an_upper_case_extension_work(gimp, tmp_path):
    path = export(gimp, NOISE, 4, tmp_path / '直方图 "a" %s <b>.JSON')
    assert json.loads(path.read_text())["bins"] == 4


def test_a_file_is_replaced_whole_and_through_a_link(gimp, tmp_path):
    target, link = tmp_path / "target.json", tmp_path / "link.json"
    target.write_text("old")
    link.symlink_to(target)
    with open(target) as reader:
        export(gimp, NOISE, 4, link)
        assert reader.read() == "old"
    assert link.is_symlink() and json.loads(target.read_text())["bins"] == 4
    assert sorted(tmp_path.iterdir()) == [link, target]


def failure(gimp, bins, path):
    with pytest.raises(PdbError) as caught:
        export(gimp, NOISE, bins, path)
    return caught.value.status, str(caught.value)


@pytest.mark.parametrize("name", ["h.txt", "h", "h.csv.bak", "a.csv/h", ""])
def test_an_unknown_extension_is_named(gimp, tmp_path, name):
    path = str(tmp_path / name) if name else ""
    assert failure(gimp, 4, path) == (
        CALLING_ERROR,
        f'The filename "{path}" must end in .csv, .json, .png or .svg',
    )
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("bins", [-1, 0, 1, 65537])
def test_bad_bins_leave_the_old_file(gimp, tmp_path, bins):
    path = tmp_path / "h.csv"
    path.write_text("old")
    assert failure(gimp, bins, path) == (
        CALLING_ERROR,
        f'bins is "{bins}"; allowed: a whole number from 2 to 65536',
    )
    assert path.read_text() == "old"


@pytest.mark.parametrize(
    "name, cause",
    [
        ("missing/h.csv", "No such file or directory"),
        ("file/h.png", "Not a directory"),
        ("folder.svg", "Not a regular file"),
    ],
)
def test_an_unwritable_path_names_the_cause(gimp, tmp_path, name, cause):
    (tmp_path / "file").touch(0o755)
    (tmp_path / "folder.svg").mkdir()
    assert failure(gimp, 4, tmp_path / name) == (
        EXECUTION_ERROR,
        f'Could not write "{tmp_path / name}": {cause}',
    )
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["file", "folder.svg"]


def test_a_read_only_file_is_kept(tmp_path):
    path = tmp_path / "h.csv"
    path.write_text("old")
    path.chmod(0o444)
    # Root gives up its leave to write to any file.
    plain = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    with Gimp(tmp_path, command=[*plain, "gimp-console", "-i", "-d", "-f"]) as gimp:
        assert "Permission denied" in failure(gimp, 4, path)[1]
    assert path.read_text() == "old"


@pytest.mark.parametrize("stored", [None, "\0\1 not a key file", "[histogram]\nbins=0\nexport=?\n"])
def test_without_good_last_values_there_are_defaults(gimp, stored):
    path = gimp.profile / "gimp-cuda/histogram.ini"
    if stored:
        path.parent.mkdir(exist_ok=True)
        path.write_text(stored)
    try:
        with gimp.new_layer(NOISE) as layer:
            call = (WITH_LAST_VALS, layer.image, layer.id, 0)
            assert gimp.call("plug-in-cuda-histogram", *call)[0] == 6 * 256
            with pytest.raises(PdbError, match="no last filename"):
                gimp.call("plug-in-cuda-histogram-export", *call, "")
    finally:
        path.unlink(missing_ok=True)


@gimp2_only("scripts are written differently")
def test_script_fu_gets_the_statistics_and_a_plot(tmp_path):
    Image.new("RGB", (4, 4), (51, 51, 51)).save(tmp_path / "photo.png")
    env = make_profile(tmp_path / "profile")
    env.pop("DISPLAY", None)
    output = run_script_fu(
        env,
        f"""
        (let* ((image (car (gimp-file-load RUN-NONINTERACTIVE "{tmp_path}/photo.png" "")))
               (layer (car (gimp-image-get-active-drawable image)))
               (stats (cadddr (plug-in-cuda-histogram RUN-NONINTERACTIVE image layer 256))))
          (gimp-message (string-append "luma " (number->string (vector-ref stats 31))))
          (plug-in-cuda-histogram-export RUN-NONINTERACTIVE image layer 256 "{tmp_path}/h.svg"))""",
    )
    assert float(output.split("luma ")[1].split()[0]) == pytest.approx(0.2, abs=1e-5)
    assert ElementTree.parse(tmp_path / "h.svg").getroot().tag.endswith("svg")

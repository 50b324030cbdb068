"""Curve, LUT and PSF files as people have them, and damaged ones."""

import os
import shutil
import subprocess
import time

import numpy as np
import pytest
import tifffile
from PIL import Image
from scipy import signal

import oracle
from accuracy import assert_close
from driver import EngineError
from oracle_finishing import look_up
from pictures import from_unit, noise, to_unit
from samples import cube_text, identity_cube, warm

PIXELS = noise(20, 30, 3, "uint16")
CUBE = warm(identity_cube(5)).round(6)
TEXT = cube_text(CUBE)


@pytest.fixture
def cpu(engines):
    return engines("cpu", 0)


@pytest.mark.parametrize(
    "saved",
    [
        TEXT.replace("\n", "\r\n").encode(),
        TEXT.replace("\n", "\r").encode(),
        TEXT.replace(" ", "\t").rstrip().encode("utf-8-sig"),
        TEXT.encode("utf-16"),
        f'#Created by: Café\nTITLE "LUT_3D_SIZE 2 # été"\n\nDOMAIN_MIN 0 0 0\n{TEXT}\n\n'.encode(
            "cp1252"
        ),
        TEXT.replace("\n", "  # a comment\n\n ").replace("0.000000", "0e+00").encode(),
    ],
    ids=range(6),
)
def test_a_cube_however_it_was_saved(cpu, tmp_path, saved):
    (tmp_path / "a look.CUBE").write_bytes(saved)
    assert_close(
        cpu.filter(PIXELS, f"lut file='{tmp_path}/a look.CUBE'"), look_up(CUBE, to_unit(PIXELS))
    )


def test_domains_and_a_shaper(engine, tmp_path):
    values, path = noise(20, 30, 3, "float32") * 5 - 1, tmp_path / "a.cube"
    path.write_text(cube_text(CUBE, "LUT_3D_SIZE 5\nDOMAIN_MIN -0.5 0 0\nDOMAIN_MAX 1.5 2 4"))
    assert_close(
        engine.filter(values, f"lut file={path}"), look_up(CUBE, (values + [0.5, 0, 0]) / [2, 2, 4])
    )
    header = "LUT_1D_SIZE 3\nLUT_1D_INPUT_RANGE 0 4\nLUT_3D_SIZE 5\nLUT_3D_INPUT_RANGE 0 2"
    path.write_text(
        cube_text(np.vstack([[[0] * 3, [1.6] * 3, [2] * 3], CUBE.reshape(-1, 3)]), header)
    )
    assert_close(
        engine.filter(values, f"lut file={path}"),
        look_up(CUBE, np.interp(values, [0, 2, 4], [0, 0.8, 1])),
    )


def test_65_points_with_many_decimals(engine, tmp_path):
    cube = warm(identity_cube(65))
    (tmp_path / "a.cube").write_text(cube_text(cube, digits=12), newline="\r\n")
    assert (tmp_path / "a.cube").stat().st_size > 10 << 20
    assert_close(
        engine.filter(PIXELS, f"lut file={tmp_path}/a.cube"), look_up(cube, to_unit(PIXELS))
    )


@pytest.mark.skipif(not shutil.which("convert"), reason="needs ImageMagick")
@pytest.mark.parametrize("level, name", [(4, "a.png"), (8, "a.tif"), (13, "a.ppm")])
def test_a_hald_image_of_imagemagicks(cpu, tmp_path, level, name):
    subprocess.run(
        ["convert", f"hald:{level}", "-channel", "R", "-negate", "-depth", "16", tmp_path / name],
        check=True,
    )
    wanted = to_unit(PIXELS) * [-1, 1, 1] + [1, 0, 0]
    assert_close(cpu.filter(PIXELS, f"lut file={tmp_path / name}"), wanted)


OLD = "# GIMP Curves File\n" + "".join(
    " ".join(f"{x} {y}" for x, y in [first, *[(-1, -1)] * 7, middle, *[(-1, -1)] * 7, (255, 255)])
    + " \n"
    for first, middle in [((0, 0), (128, 160)), ((0, 51), (-1, -1)), *[((0, 0), (-1, -1))] * 3]
)
NEW = f"""# GIMP curves tool settings

(time 0)
(linear no)
(channel value)
(curve
    (curve-type smooth)
    (n-points 3)
    (points 6 0 0 {128 / 255} {160 / 255} 1 1)
    (point-types 3 smooth smooth smooth))
(channel red)
(curve
    (curve-type free)
    (n-samples 256)
    (samples 256 {" ".join(map(str, np.linspace(0.2, 1, 256)))}))

# end of curves tool settings
"""


@pytest.mark.parametrize(
    "text, space",
    [(OLD, "perceptual"), (NEW, "perceptual"), (NEW.replace("linear no", "trc linear"), "linear")],
    ids=["old", "new", "3"],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_gimps_two_formats(engine, tmp_path, text, space, newline):
    (tmp_path / "curve").write_text(text, newline=newline)
    wanted = oracle.apply(
        PIXELS,
        f"levels out-low=0.2 channels=r space={space} "
        f"curves points='0 0; {128 / 255} {160 / 255}; 1 1' space={space}",
    )
    assert_close(engine.filter(PIXELS, f"curves file={tmp_path}/curve"), wanted)


def comet(height, width):
    """Its peak is in the middle, and its tail lies down to the right."""
    y, x = np.mgrid[:height, :width] - np.array([height // 2, width // 2])[:, None, None]
    shape = np.exp(-(x * x + y * y) / 2) + 0.5 * np.exp(-((x - 2) ** 2 + (y - 1) ** 2) / 2)
    return shape / shape.sum()


@pytest.mark.parametrize(
    "name, side", [("a.tif", 15), ("a.png", 16), ("a.txt", 15), ("b.tif", 256)]
)
def test_a_measured_point_brings_beads_back_where_they_were(engine, tmp_path, name, side):
    measured = comet(side, side) * 2e5 + np.random.default_rng(0).normal(500, 5, (side, side))
    save = {
        "tif": tifffile.imwrite,
        "txt": np.savetxt,
        "png": lambda path, values: Image.fromarray(values).save(path),
    }
    save[name[-3:]](tmp_path / name, measured.astype("uint16"))
    truth = np.zeros((50, 60))
    truth[20, 25] = 1
    seen = signal.convolve2d(truth, comet(15, 15), "same").astype("float32")[..., None]
    result = engine.filter(seen, f"deconvolve psf={tmp_path / name} iterations=30 space=stored")[
        ..., 0
    ]
    centre = (np.mgrid[:50, :60] * result).sum((1, 2)) / result.sum()
    assert centre == pytest.approx([20, 25], abs=0.05)
    assert result[20, 25] > 3 * seen.max() and result.sum() == pytest.approx(1, rel=1e-3)


def picture(values, **options):
    return lambda path: tifffile.imwrite(path, from_unit(values, "uint8"), **options)


def huge(path):
    path.touch()
    os.truncate(path, 1 << 32)


def cut_short(path):
    Image.fromarray(noise(64, 64)).save(path, "PNG")
    os.truncate(path, 5000)


@pytest.mark.parametrize(
    "step, name, content, cause",
    [
        ("lut file", "a.cube", TEXT[:-27], "line 125: the file ends after 124 of its 125 points"),
        ("lut file", "a.cube", TEXT + "0 0 0\n", "line 127: there are more points than the 125"),
        ("lut file", "a.cube", TEXT.replace(".", ",", 1), 'line 2: "0,000000" is not a number'),
        ("lut file", "a.cube", TEXT.replace("0.000000 ", "", 1), "line 2: the number of values"),
        ("lut file", "a.cube", "LUT_3D_SIZE 2000\n", "line 1: the size is 2000, .* 2 to 65"),
        ("lut file", "a.cube", "LUT_IN_VIDEO_RANGE\n" + TEXT, "line 1: the keyword"),
        ("lut file", "a.cube", "DOMAIN_MAX 0 1 1\n" + TEXT, "line 3: the domain"),
        ("lut file", "a.cube", "0 0 0\n", "line 1: LUT_1D_SIZE or LUT_3D_SIZE"),
        ("lut file", "a.cube", "", "holds no points"),
        ("lut file", "a.cube", huge, "limit of 32 MB"),
        ("lut file", "a.cube", os.mkfifo, "not an ordinary file"),
        ("lut file", "a.3dl", "0 64 128\n", "does not end in .cube"),
        ("lut file", "a.tif", picture(np.zeros((60, 64))), "it is 64 x 60"),
        ("lut file", "a.png", cut_short, "cut short"),
        ("curves file", "a", OLD[:-40], "line 6, .*cut short"),
        ("curves file", "a", OLD.replace("160", "300"), "line 2, .*from -1 to 255"),
        ("curves file", "a", NEW[:900], "line 15, "),
        ("curves file", "a", "\x01\x02\x00\x03\x00", "binary data"),
        ("curves file", "a", NEW + NEW, "several settings"),
        ("curves file", "a", "# GIMP levels tool settings\n(gamma 1)", "holds no curve"),
        ("curves file", "a", TEXT, "not a file that GIMP's Curves exports"),
        ("deconvolve psf", "a.tif", picture(np.ones((9, 9))), "no point that is brighter"),
        (
            "deconvolve psf",
            "a.tif",
            picture(np.ones((5, 9, 9)), photometric="minisblack"),
            "5 pages",
        ),
        ("deconvolve psf", "a.tif", picture(np.ones((3000, 3000))), "too large"),
        ("deconvolve psf", "a.txt", "1 2\n3 x\n", "line 2"),
        ("deconvolve psf", "a.txt", lambda path: None, "No such file"),
        ("deconvolve psf", "a.tif", os.mkfifo, "regular|ordinary"),
        ("match-histogram file", "a.png", lambda path: None, "No such file"),
    ],
    ids=lambda value: value[:12] if isinstance(value, str) else "",
)
def test_a_bad_file_is_refused_quickly_with_its_cause(cpu, tmp_path, step, name, content, cause):
    content(tmp_path / name) if callable(content) else (tmp_path / name).write_text(content)
    start = time.monotonic()
    with pytest.raises(EngineError, match=f"{name}: .*({cause})") as refusal:
        cpu.filter(PIXELS, f"{step}={tmp_path / name}")
    assert str(refusal.value).count(f"{tmp_path / name}: ") == 1
    assert time.monotonic() - start < 2

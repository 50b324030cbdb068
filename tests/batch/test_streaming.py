"""TIFF and PNG in bands: the same pixels as whole, in little memory, and only what is needed."""

import subprocess
import sys
import zlib

import numpy as np
import pytest
import tifffile
from PIL import Image

from batching import COMMAND, INVERT, png_chunks, read, wide_profile
from marks import needs
from pictures import photo

# Three bands and a bit, at this width.
HEIGHT, WIDTH = 1400, 6000
LAYOUTS = {
    "strips": {"rowsperstrip": 37},
    "one strip": {"rowsperstrip": HEIGHT},
    "one compressed strip": {"rowsperstrip": HEIGHT, "compression": "zlib", "predictor": True},
    "tiles": {"tile": (208, 400), "compression": "zlib"},
    "big-endian": {"byteorder": ">"},
}
RECIPES = [
    "convolve kernel=sharpen border=mirror",
    "resize width=4100 gaussian-blur sigma=2",
    "crop x=1234 y=567 width=900 height=800 median",
]


def deep_photo():
    return photo(HEIGHT, WIDTH).astype("u2") * 256 + np.arange(WIDTH, dtype="u2")[:, None] % 256


def write_tiff(path, pixels, **options):
    options = {"compressionargs": {"level": 1}} | options if "compression" in options else options
    tifffile.imwrite(path, pixels, photometric="rgb", **options)


@pytest.mark.parametrize("recipe", RECIPES)
def test_a_tiff_in_bands_equals_one_that_is_whole(direct, recipe):
    """One in planes is not streamed."""
    pixels = deep_photo()
    write_tiff(direct / "in/whole.tif", pixels.transpose(2, 0, 1), planarconfig="separate")
    for name, options in LAYOUTS.items():
        write_tiff(direct / f"in/{name}.tif", pixels, **options)
    direct.run("-r", recipe, "-o", "out", "in")
    wanted = tifffile.imread(direct / "out/whole.tif").transpose(1, 2, 0)
    for name in LAYOUTS:
        assert np.array_equal(tifffile.imread(direct / f"out/{name}.tif"), wanted), name


@pytest.mark.parametrize(
    "options",
    [
        ["-r", RECIPES[2], "--format", "png"],
        # A card would convert the whole one's colours, and round them in its own way.
        ["-r", RECIPES[1], "--format", "jpg", "--srgb", "--codec", "cpu"],
        ["--format", "tif", "--depth", "16", "--srgb"],
        ["-r", "crop y=700 invert", "--format", "bmp", "--histogram"],
    ],
    ids=["cropped", "to JPEG", "no recipe", "counted"],
)
def test_a_png_in_bands_equals_a_whole_picture(direct, options):
    image = Image.fromarray(photo(HEIGHT, WIDTH))
    for name, form in ("colour", image), ("palette", image.quantize(50, Image.FASTOCTREE)):
        form.save(direct / f"bands/{name}.png", compress_level=1, icc_profile=wide_profile())
        whole = direct / f"whole/{name}.webp"
        form.save(whole, lossless=True, method=0, quality=0, icc_profile=wide_profile())
    for folder in "bands", "whole":
        direct.run(*options, "-o", f"out-{folder}", folder)
    for name in direct.files("out-whole"):
        ours, wanted = direct / f"out-bands/{name}", direct / f"out-whole/{name}"
        reader = {".tif": tifffile.imread, ".csv": lambda path: path.read_text()}
        assert np.array_equal(*map(reader.get(ours.suffix, read), (ours, wanted))), name


@pytest.mark.parametrize("layout", ["strips", "tiles"])
def test_a_crop_decodes_only_what_it_needs(direct, layout):
    pixels = photo(HEIGHT, WIDTH)
    write_tiff(direct / "a.tif", pixels, **LAYOUTS[layout] | {"compression": "zlib"})
    with tifffile.TiffFile(direct / "a.tif") as tiff:
        offsets = tiff.pages[0].dataoffsets
    # The first and the last, and a tile in the crop's own row.
    with open(direct / "a.tif", "r+b") as file:
        for index in 0, -1, 3 * 15 if layout == "tiles" else 1:
            file.seek(offsets[index])
            file.write(b"damage")
    direct.run("-r", "crop x=3000 y=700 width=100 height=100", "-o", "out", "a.tif")
    assert np.array_equal(tifffile.imread(direct / "out/a.tif"), pixels[700:800, 3000:3100])
    assert direct.errors("-r", INVERT, "-o", "all", "a.tif")["a.tif"]
    assert not direct.files("all")


def peak_megabytes(batch, *args):
    """Of the largest process of the command, started from one that is small itself."""
    report = "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    script = f"import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True); {report}"
    return int(batch.execute(sys.executable, "-S", "-c", script, COMMAND, *args).stdout) / 1024


@needs("vips")
def test_240_megapixels_take_under_300_megabytes(direct):
    """The PNG is deflated in pieces, and libvips's reader checks how they are joined."""
    tile = photo(60, 200)
    tifffile.imwrite(direct / "a.tif", np.tile(tile, (200, 100, 1)))
    direct.env["GIMP_CUDA_BACKEND"] = "cpu"
    assert peak_megabytes(direct, "-r", "invert", "--format", "png", "-o", "png", "a.tif") < 300
    (direct / "a.tif").unlink()
    assert peak_megabytes(direct, "-r", "crop y=11940", "--format", "tif", "-o", ".", "png") < 300
    assert np.array_equal(tifffile.imread(direct / "a.tif"), np.tile(255 - tile, (1, 100, 1)))
    mean = subprocess.check_output(["vips", "avg", direct / "png/a.png[access=sequential,fail]"])
    assert float(mean) == pytest.approx(255 - tile.mean(), abs=1e-4)


@pytest.mark.parametrize("height", [1, 466, 932, 1500])
def test_noise_and_then_a_drawing_make_one_stream(direct, height):
    """The noise gets literals, in pieces of 466 rows. Its rare levels need limited codes."""
    pixels = np.random.default_rng(0).geometric(0.3, (height, WIDTH, 3)).astype("u1")
    pixels[1000:] = np.arange(WIDTH)[:, None] % 251
    tifffile.imwrite(direct / "a.tif", pixels)
    direct.run("--format", "png", "-o", ".", "a.tif")
    chunks = [data for kind, data in png_chunks(direct / "a.png") if kind == b"IDAT"]
    assert len(zlib.decompress(b"".join(chunks))) == pixels.size + height and all(chunks)
    assert sum(map(len, chunks)) < 1.05 * len(zlib.compress(pixels.tobytes(), 1))
    assert np.array_equal(read(direct / "a.png"), pixels)


@pytest.mark.parametrize("name", ["astronaut", "coffee", "lettering", "noise on white"])
def test_a_png_is_as_small_as_zlib_makes_it(direct, name):
    if name == "lettering":
        glyphs = np.random.default_rng(1).integers(0, 2, (20, 12, 8), "u1") * 200
        text = glyphs[np.random.default_rng(2).integers(0, 20, (50, 100))]
        pixels = text.transpose(0, 2, 1, 3).reshape(600, 800, 1).repeat(3, axis=2)
    elif name == "noise on white":
        pixels = np.full((900, 1000, 3), 255, "u1")
        pixels[400:500] = np.random.default_rng(0).integers(0, 64, (100, 1000, 3))
    else:
        pixels = photo(400, 500, name)
    Image.fromarray(pixels).save(direct / "a.png")
    direct.run("-r", "crop", "-o", "out", "a.png")
    ours, peer = (
        sum(len(data) for kind, data in png_chunks(direct / path) if kind == b"IDAT")
        for path in ("out/a.png", "a.png")
    )
    assert ours <= 1.05 * peer
    assert np.array_equal(read(direct / "out/a.png"), pixels)

"""TIFF on the direct route: files of tifffile, Pillow, OpenCV, ImageMagick and libtiff's tools."""

import os

import cv2
import numpy as np
import pytest
import tifffile
from PIL import Image

from batching import INVERT, SAME, distance, noise, quarters, read, wide_profile, write
from marks import needs

RGB = {"photometric": "rgb", "metadata": None}


def write_pages(path, *pages, **options):
    with tifffile.TiffWriter(path, **options) as file:
        for pixels, page_options in pages:
            file.write(pixels, **({"metadata": None} | page_options))


def read_pages(path):
    with tifffile.TiffFile(path) as file:
        return [page.asarray() for page in file.pages]


def test_every_layout_and_sample_type(direct):
    layouts = {
        "strips": {"rowsperstrip": 5},
        "tiles": {"tile": (16, 32), "compression": "zlib"},
        "planes": {"planarconfig": "separate", "rowsperstrip": 7, "byteorder": ">"},
        "planar-tiles": {"planarconfig": "separate", "tile": (32, 32), "bigtiff": True},
        "motorola": {"byteorder": ">", "compression": "zlib"},
    }
    files = {}
    rng = np.random.default_rng(0)
    for dtype in map(np.dtype, "u1 i1 u2 i2 u4 i4 f2 f4 f8".split()):
        if dtype.kind == "f":
            pixels = rng.uniform(-1, 4, (37, 45, 3)).astype(dtype)
        else:
            limits = np.iinfo(dtype)
            pixels = rng.integers(limits.min, limits.max, (37, 45, 3), dtype, endpoint=True)
        for layout, options in layouts.items():
            stored = np.moveaxis(pixels, 2, 0).copy() if "planarconfig" in options else pixels
            predictor = {"predictor": dtype.kind == "u" and "compression" in options}
            files[f"{dtype}-{layout}.tif"] = stored
            tifffile.imwrite(
                direct / f"in/{dtype}-{layout}.tif", stored, **RGB, **options, **predictor
            )
    same = SAME + " space=perceptual"
    assert not any(direct.notes("-r", same, "--overwrite", "-o", "in", "in").values())
    for name, stored in files.items():
        with tifffile.TiffFile(direct / f"in/{name}") as file:
            assert file.is_bigtiff == ("planar-tiles" in name)
            result = file.asarray()
        assert result.dtype == stored.dtype and np.array_equal(result, stored), name


def test_signed_samples_are_filtered_as_numbers(direct):
    for dtype in ("i2", "i4"):
        row = np.array([[-1000, -1000, 500, 2000, 2000]], dtype)
        tifffile.imwrite(direct / f"in/{dtype}.tif", row)
    direct.run("-r", "convolve kernel='1 1 1' space=perceptual", "-o", "out", "in")
    for dtype in ("i2", "i4"):
        result = tifffile.imread(direct / f"out/{dtype}.tif")
        assert result.dtype == dtype and result.tolist() == [[-1000, -500, 500, 1500, 2000]]


@needs("convert", "tiffcp")
def test_other_writers_and_compressions(direct):
    pixels = write(direct / "a.tif", quarters(64, 96))
    (direct / "in").mkdir()
    direct.sh(
        """for c in lzw:2 zip packbits zstd lzma; do tiffcp -c $c a.tif in/${c%:*}.tif; done
        tiffcp -c jpeg -r 16 a.tif in/lossy-ycbcr.tif
        tiffcp -c jpeg:r -t -w 32 -l 32 a.tif in/lossy-tiled.tif
        convert a.tif -colorspace YCbCr -compress none in/lossy-plain-ycbcr.tif
        convert a.tif -type Palette in/palette.tif
        convert a.tif -type TrueColor -interlace plane -endian MSB in/magick.tif"""
    )
    cv2.imwrite(str(direct / "in/opencv.tif"), pixels[..., ::-1])
    direct.run("-r", INVERT, "-o", "out", "in")
    assert direct.files("out") == direct.files("in")
    for name in direct.files("in"):
        error = distance(read(direct / f"out/{name}"), 255 - pixels)
        assert error < 4 if "lossy" in name else error == 0, name


@needs("convert")
def test_depths_that_are_not_whole_bytes(direct):
    depths = (1, 2, 4, 10, 12, 14)
    for depth in depths:
        path = direct / f"in/{depth}.tif"
        direct.sh(f"convert -size 13x50 gradient: +dither -depth {depth} -compress none {path}")
    direct.sh("convert in/1.tif -compress group4 in/fax.tif")
    direct.run("-r", INVERT, "-o", "out", "in")
    for name in direct.files("in"):
        before, after = (direct.magick(f"{side}/{name}", (50, 13), 16) for side in ("in", "out"))
        assert np.abs(65535 - before.astype(int) - after).max() <= 1, name
    with tifffile.TiffFile(direct / "out/12.tif") as file:
        assert file.pages[0].bitspersample == 12


def test_each_page_keeps_its_own_state(direct):
    grey, deep, colour = noise(channels=1), noise(9, 7, 1, "uint16"), noise(5, 8)
    turned = RGB | {"extratags": [(274, "H", 1, 6)], "resolution": (100, 200)}
    named = RGB | {"extratags": [(285, "s", 0, "Verso"), (34675, "B", 0, wide_profile())]}
    write_pages(direct / "a.tif", (grey, {}), (colour, turned), (deep, {}), (colour, named))
    assert direct.notes("-r", INVERT, "-o", "out", "a.tif") == {"a.tif": ""}
    expected = [255 - grey, 255 - np.rot90(colour, -1), 65535 - deep, 255 - colour]
    for page, pixels in zip(read_pages(direct / "out/a.tif"), expected, strict=True):
        assert page.dtype == pixels.dtype and np.array_equal(page, pixels)
    with tifffile.TiffFile(direct / "out/a.tif") as file:
        assert [page.tags.valueof(34675) for page in file.pages] == [None] * 3 + [wide_profile()]
        assert file.pages[3].tags.valueof(285) == "Verso"
        assert [file.pages[1].tags.valueof(tag) for tag in (274, 282)] == [1, (200, 1)]


@needs("convert")
def test_colour_models(direct):
    ramp = (np.mgrid[:8, :48][1] * 1000).astype("u2")
    tifffile.imwrite(direct / "in/white.tif", ramp, photometric="miniswhite")
    lab = np.array([[[128, 0, 0], [138, 81, 70], [76, 68, -112]]]).astype("u1")
    tifffile.imwrite(direct / "in/lab.tif", lab, photometric="cielab", metadata=None)
    Image.new("CMYK", (8, 8), (0, 255, 0, 128)).save(direct / "in/cmyk.tif")
    notes = direct.notes("-r", SAME, "--format", "png", "-o", "out", "in")
    assert np.array_equal(read(direct / "out/white.png"), 65535 - ramp)
    # Grey, and sRGB's red and blue.
    expected = [[[119, 119, 119], [255, 0, 0], [0, 0, 255]]]
    assert np.abs(read(direct / "out/lab.png") - np.array(expected)).max() <= 8
    assert read(direct / "out/lab.png")[0, 0].tolist() == [119] * 3
    assert (read(direct / "out/cmyk.png") == [127, 0, 127]).all()
    assert "Lab" in notes["lab.tif"] and "CMYK" in notes["cmyk.tif"]

    errors = direct.errors("-r", SAME, "--overwrite", "-o", "in", "in")
    assert "Lab" in errors["lab.tif"] and "CMYK" in errors["cmyk.tif"]
    assert np.array_equal(direct.magick("in/white.tif", ramp.shape, 16), 65535 - ramp)


def test_only_alpha_is_taken_for_alpha(direct):
    colour, band = quarters(), noise(32, 48, 1)
    pixels = np.dstack([colour, band * (band > 128)])
    tifffile.imwrite(direct / "in/band.tif", pixels, extrasamples=["unspecified"], **RGB)
    half = np.dstack([colour // 2, np.full_like(band, 128)])
    tifffile.imwrite(direct / "in/multiplied.tif", half, extrasamples=["assocalpha"], **RGB)
    notes = direct.notes("-r", INVERT, "-o", "out", "in")
    assert "unfiltered" in notes["band.tif"]
    with tifffile.TiffFile(direct / "out/band.tif") as file:
        assert file.pages[0].extrasamples == (0,)
        assert np.array_equal(file.asarray(), np.dstack([255 - colour, pixels[..., 3]]))
    with tifffile.TiffFile(direct / "out/multiplied.tif") as file:
        assert file.pages[0].extrasamples == (1,)
        assert np.array_equal(file.asarray()[..., :3], 128 - colour // 2)
    notes = direct.notes("-r", SAME, "--format", "png", "-o", "png", "in")
    assert np.array_equal(read(direct / "png/band.png"), colour)
    assert "extra channels" in notes["band.tif"]
    assert np.abs(read(direct / "png/multiplied.png")[..., :3] - colour.astype(int)).max() <= 2


def described(path):
    """Every page's tags but those that point into the file."""
    with tifffile.TiffFile(path) as file:
        pages = [page.aspage() for page in file.pages]
        moved = (273, 278, 279, 284)
        return [[(t.code, t.value) for t in p.tags if t.code not in moved] for p in pages]


def test_microscopes_and_maps_keep_their_calibration(direct):
    stack = noise(6 * 9, 11, 1, "uint16").reshape(3, 2, 9, 11)
    imagej = {"axes": "ZCYX", "unit": "um", "spacing": 0.5, "Labels": list("abcdef")}
    microns = {"imagej": True, "resolution": (1 / 0.325, 1 / 0.325), "metadata": imagej}
    tifffile.imwrite(direct / "in/imagej.tif", stack, byteorder=">", **microns)
    tifffile.imwrite(direct / "in/one-directory.tif", stack, truncate=True, **microns)
    ome = {"axes": "ZCYX", "PhysicalSizeX": 0.325, "Channel": {"Name": ["DAPI", "GFP"]}}
    tifffile.imwrite(direct / "in/a.ome.tif", stack, metadata=ome, description=None, bigtiff=True)
    geo = [(33550, "d", 3, (30.0, 30.0, 0.0)), (34735, "H", 4, (1, 1, 0, 0)), (42113, "s", 0, "0")]
    tifffile.imwrite(direct / "in/map.tif", stack, photometric="minisblack", extratags=geo)
    before = {name: described(direct / f"in/{name}") for name in direct.files("in")}

    assert not any(direct.notes("-r", INVERT, "--overwrite", "-o", "in", "in").values())
    for name, pages in before.items():
        assert np.array_equal(tifffile.imread(direct / f"in/{name}"), 65535 - stack), name
        after = described(direct / f"in/{name}")
        assert len(after) == 6
        for old, new in zip(pages, after):
            assert [tag for tag in old if tag not in new] == [], name
    # ImageJ reads only the first directory, and takes the planes to follow one another.
    with tifffile.TiffFile(direct / "in/imagej.tif") as file:
        assert np.diff([page.dataoffsets[0] for page in file.pages]).tolist() == [9 * 11 * 2] * 5


def test_only_a_small_copy_is_a_thumbnail(direct):
    page = noise(40, 60, 1)
    write_pages(direct / "in/small.tif", (page, {}), (page[:8, :12], {"subfiletype": 1}))
    write_pages(direct / "in/whole.tif", (page, {}), (page, {"subfiletype": 1}))
    notes = direct.notes("-r", SAME, "--overwrite", "-o", "in", "in")
    assert notes == {"small.tif": "", "whole.tif": ""}
    assert [len(read_pages(direct / f"in/{name}.tif")) for name in ("small", "whole")] == [1, 2]


def test_a_pyramid_is_a_loss(direct):
    base = noise(600, 600, 1)
    levels = (base, {"subifds": 1, "tile": (64, 64)}), (base[::2, ::2], {"subfiletype": 1})
    write_pages(direct / "in/a.tif", *levels)
    assert "reduced copies" in direct.notes("-r", INVERT, "-o", "out", "in")["a.tif"]
    assert np.array_equal(tifffile.imread(direct / "out/a.tif"), 255 - base)
    assert "may not replace" in direct.errors("-r", SAME, "--overwrite", "-o", "in", "in")["a.tif"]


@pytest.mark.parametrize("options", [{}, {"imagej": True}, {"imagej": True, "truncate": True}])
def test_a_stack_fails_wherever_it_is_cut(direct, options):
    stack = noise(5 * 20, 30, 1).reshape(5, 20, 30)
    if options:
        tifffile.imwrite(direct / "whole.tif", stack, **options)
    else:
        write_pages(direct / "whole.tif", *((page, {"contiguous": False}) for page in stack))
    whole = (direct / "whole.tif").read_bytes()
    with tifffile.TiffFile(direct / "whole.tif") as file:
        ends = [page.dataoffsets[0] + page.databytecounts[0] for page in file.pages]
    for size in {*range(9, len(whole) - 40, 97), *ends} - {len(whole)}:
        (direct / f"in/{size}.tif").write_bytes(whole[:size])
    errors = direct.errors("-r", SAME, "-o", "out", "in")
    assert [name for name, error in errors.items() if "cut short" not in (error or "")] == []
    assert os.listdir(direct / "out") == []

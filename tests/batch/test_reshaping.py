"""Batches that resize or crop."""

import cv2
import numpy as np
import pytest
import tifffile
from astropy.io import fits
from PIL import Image, ImageSequence

from accuracy import assert_agrees
from batching import wide_profile
from pictures import grainy, noise, scene, to_unit


@pytest.mark.parametrize("via", ["direct", "gimp"])
def test_names_pixels_and_metadata_follow_the_result(batch, via):
    exif = Image.Exif()
    exif.update({0x0112: 6, 0x010F: "A maker", 0x8769: {0xA002: 90, 0xA003: 60}})
    Image.fromarray(scene(60, 90)).save(batch / "a.jpg", exif=exif, quality=98, subsampling=0)
    recipe = "crop y=10 resize width=30 space=perceptual"
    notes = batch.notes(
        "-r", recipe, "--via", via, "--name", "{stem}-{width}x{height}", "-o", "out", "a.jpg"
    )
    result = Image.open(batch / "out/a-30x40.jpg")
    # The only loss is JPEG's, so Pillow's result gets the same.
    upright = np.rot90(np.array(Image.open(batch / "a.jpg")), -1)
    planes = [Image.fromarray(plane.astype("f4")) for plane in upright[10:].transpose(2, 0, 1)]
    wanted = np.dstack([plane.resize((30, 40), Image.LANCZOS) for plane in planes])
    Image.fromarray(wanted.round().clip(0, 255).astype("u1")).save(
        batch / "wanted.jpg", qtables=result.quantization, subsampling=0
    )
    error = np.abs(np.array(result, float) - np.array(Image.open(batch / "wanted.jpg")))
    assert error.mean() < (0.1 if via == "direct" else 1.2)  # GIMP's JPEG plug-in rounds otherwise
    assert result.getexif()[0x010F] == "A maker"
    if via == "direct":
        assert notes == {"a.jpg": ""}
        assert [result.getexif().get_ifd(0x8769)[tag] for tag in (0xA002, 0xA003)] == [30, 40]


@pytest.mark.parametrize("name", ["a.png", "a.tif", "a.webp", "a.ppm", "a.bmp", "a.tga"])
def test_crop_in_each_format(batch, name):
    pixels = noise(50, 70)
    Image.fromarray(pixels).save(batch / name, lossless=True)
    batch.run("-r", "crop x=5 y=7 width=33 height=21 invert", "-o", "out", name)
    assert np.array_equal(Image.open(batch / f"out/{name}"), 255 - pixels[7:28, 5:38])


@pytest.mark.parametrize("via", ["direct", "gimp"])
@pytest.mark.parametrize("name", ["a.gif", "a.tif", "a.webp"])
def test_every_frame_is_resized(batch, name, via):
    first, *rest = (Image.new("RGB", (40, 30), (level, 0, 0)) for level in (0, 100, 200))
    first.save(batch / name, save_all=True, append_images=rest, duration=70, lossless=True)
    batch.run("-r", "resize scale=0.5", "--via", via, "-o", "out", name)
    frames = [
        np.array(frame.convert("RGB"))
        for frame in ImageSequence.Iterator(Image.open(batch / f"out/{name}"))
    ]
    assert np.array_equal(
        [frame[..., 0] for frame in frames], np.multiply.outer([0, 100, 200], np.ones((15, 20)))
    )


def test_a_tiled_signed_tiff_with_an_extra_band(direct):
    pixels = noise(70, 90, 4, "uint16").view("int16")
    tifffile.imwrite(direct / "a.tif", pixels, tile=(32, 32), photometric="rgb", extrasamples=[0])
    direct.run("-r", "crop x=50", "-o", "out", "a.tif")
    assert np.array_equal(tifffile.imread(direct / "out/a.tif"), pixels[:, 50:])


def test_fits_keeps_its_header_and_tables(direct):
    cube = noise(4, 40, 50, "uint16")
    table = fits.BinTableHDU.from_columns([fits.Column("flux", "E", array=[1, 2])])
    fits.HDUList(
        [fits.PrimaryHDU(cube, fits.Header({"OBJECT": "M31", "CRPIX1": 25})), table]
    ).writeto(direct / "a.fits", checksum=True)
    direct.run("-r", "crop x=10 y=5", "-o", "out", "a.fits")
    with fits.open(direct / "out/a.fits", checksum=True) as result:
        assert (
            np.array_equal(result[0].data, cube[:, :-5, 10:]) and result[0].verify_checksum() == 1
        )
        assert result[0].header["OBJECT"] == "M31" and list(result[1].data["flux"]) == [1, 2]


def test_upscale_streams_with_depth_alpha_and_profile(direct, engines):
    pixels, own = grainy(900, 700, 4, "uint16"), wide_profile()
    tifffile.imwrite(
        direct / "a.tif",
        pixels,
        extrasamples=[2],
        extratags=[(34675, 7, len(own), own)],
        rowsperstrip=16,
    )
    direct.run("-r", "upscale scale=1.5", "--format", "png", "-o", "out", "a.tif")
    result = cv2.imread(str(direct / "out/a.png"), cv2.IMREAD_UNCHANGED)[..., [2, 1, 0, 3]]
    wanted = engines("cpu", 0).filter(pixels, "upscale scale=1.5")
    assert_agrees(result, to_unit(wanted), 1 / 255)
    assert Image.open(direct / "out/a.png").info["icc_profile"] == own


def test_upscale_makes_a_palette_into_colours(direct):
    Image.fromarray(scene(40, 50)).quantize(16).save(direct / "a.png")
    direct.run("-r", "upscale", "-o", "out", "a.png")
    assert len(Image.open(direct / "out/a.png").getcolors(10000)) > 100


def test_a_file_that_cannot_be_cut_fails_alone(direct):
    for name, side in (("large.png", 50), ("small.png", 5)):
        Image.fromarray(noise(side, side)).save(direct / name)
    errors = direct.errors("-r", "crop x=20", "-o", "out", "large.png", "small.png")
    assert "outside the picture" in errors["small.png"] and direct.files("out") == ["large.png"]
    assert (
        "MB of memory"
        in direct.errors("-r", "resize scale=100 resize scale=100", "-o", "big", "large.png")[
            "large.png"
        ]
    )


@pytest.mark.parametrize("kind", ["exr", "pfm", "hdr"])
def test_light_in_floats_is_resized_without_going_negative(direct, monkeypatch, kind):
    monkeypatch.setenv("OPENCV_IO_ENABLE_OPENEXR", "1")
    light = np.full((60, 80, 3), 0.02, "float32")
    light[20:30, 30:40] = 500
    cv2.imwrite(str(direct / f"a.{kind}"), light)
    direct.run("-r", "resize scale=0.4", "-o", "out", f"a.{kind}")
    result = cv2.imread(str(direct / f"out/a.{kind}"), cv2.IMREAD_UNCHANGED)
    assert result.shape == (24, 32, 3) and result.min() > 0.017 and result.max() > 400
    # Pillow takes a comment in a PFM's header for a number.
    assert kind != "pfm" or (direct / "out/a.pfm").read_bytes().startswith(b"PF\n32 24\n")

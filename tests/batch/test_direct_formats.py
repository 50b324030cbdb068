"""The direct route's other formats, from two writers each, read back by another library."""

import io
import re

import cv2
import numpy as np
import pytest
import tifffile
from PIL import Image, ImageCms

from batching import INVERT, SAME, distance, frames, noise, profile_of, quarters, read
from batching import wide_profile, write
from marks import needs, needs_jxl


@pytest.fixture
def fits():
    return pytest.importorskip("astropy.io.fits")


def opencv(path):
    pixels = cv2.imread(str(path), cv2.IMREAD_UNCHANGED)
    return pixels[..., ::-1] if pixels.ndim == 3 else pixels


def smooth_16_bits():
    y, x = np.mgrid[:64, :96]
    return np.dstack([x * 300 + 9000, y * 400 + 9000, (x + y) * 200 + 9000]).astype("u2")


def write_animation(path, **options):
    pages = [quarters(), quarters(), 255 - quarters()]
    pages[1][4:12, 4:12] = 99
    first, *rest = map(Image.fromarray, pages)
    first.save(path, save_all=True, append_images=rest, duration=[50, 120, 300], **options)
    return np.array(pages)


@needs("convert", "gifsicle")
def test_gif(direct):
    write_animation(direct / "in/once.gif", comment=b"Hello")
    write_animation(direct / "in/thrice.gif", loop=2)
    direct.sh(
        """convert -dispose none -size 16x16 xc:blue -size 4x4 -dispose previous \
            -page +0+0 xc:red -page +8+8 xc:lime in/previous.gif
        convert -size 16x16 -dispose background xc:none -fill red -draw 'point 1,1' \
            \\( xc:none -draw 'point 5,5' \\) \\( +clone \\) in/clear.gif
        gifsicle -O3 --interlace --loopcount=forever in/once.gif > in/optimised.gif"""
    )
    assert not any(direct.notes("-r", INVERT, "-o", "out", "in").values())
    for name in direct.files("in"):
        sides = [f"{side}/{name}" for side in ("in", "out")]
        for side in sides:
            direct.sh(f"convert {side} -coalesce -append PNG32:{side}.png")
        before, after = (read(direct / f"{side}.png") for side in sides)
        seen = before[..., 3] > 0
        assert np.array_equal(after[..., 3], before[..., 3]), name
        assert np.array_equal(after[seen][:, :3], 255 - before[seen][:, :3]), name
        timing = r"loop .*|delay .*|comment .*"
        old, new = (re.findall(timing, direct.sh(f"gifsicle -I {side}")) for side in sides)
        assert new == old, name


@needs("convert")
def test_frames_that_add_up_to_more_than_a_palette_keep_their_colours(direct):
    for i in range(2):
        write(direct / f"{i}.png", noise(15, 16, seed=i))
    direct.sh("mkdir in; convert -page 32x15+0+0 0.png -page 32x15+16+0 1.png in/a.gif")
    direct.run("-r", SAME, "-o", "out", "in")
    direct.sh("convert out/a.gif -coalesce whole-%d.png")
    halves = [noise(15, 16, seed=i) for i in range(2)]
    assert np.array_equal(read(direct / "whole-1.png", "RGB"), np.hstack(halves))


@needs("convert")
def test_a_frame_with_more_colours_than_a_palette_is_a_loss(direct):
    for i in range(2):
        write(direct / f"{i}.png", noise(16, 16, seed=i))
    direct.sh("mkdir in; convert -page 32x16+0+0 0.png -page 32x16+16+0 1.png in/a.gif")
    assert "256 colours" in direct.errors("-r", SAME, "--overwrite", "-o", "in", "in")["a.gif"]


def test_frames_share_the_profile(direct):
    write_animation(direct / "a.webp", lossless=True, icc_profile=wide_profile())
    direct.run("-r", SAME, "--format", "tif", "-o", ".", "a.webp")
    with tifffile.TiffFile(direct / "a.tif") as file:
        assert [page.tags.valueof(34675) for page in file.pages] == [wide_profile()] * 3


def test_a_photograph_gets_a_palette(direct):
    pixels = write(direct / "a.png", (smooth_16_bits() >> 8).astype("u1"))
    assert "256 colours" in direct.notes("-r", SAME, "--format", "gif", "-o", ".", "a.png")["a.png"]
    assert distance(read(direct / "a.gif", "RGB"), pixels) < 4


@needs("cwebp", "gif2webp")
def test_webp(direct):
    pages = write_animation(direct / "in/pillow.webp", lossless=True, loop=3)
    write_animation(direct / "a.gif")
    translucent = write(direct / "a.png", noise(channels=4) | np.array([0, 0, 0, 1], "u1"))
    direct.sh("gif2webp a.gif -o in/tool.webp; cwebp -lossless a.png -o in/still.webp")
    assert not any(direct.notes("-r", INVERT, "--overwrite", "-o", "in", "in").values())
    for name, loop in (("pillow", 3), ("tool", 1)):
        pictures, durations = zip(*frames(direct / f"in/{name}.webp"))
        assert np.array_equal(pictures, 255 - pages) and durations == (50, 120, 300)
        with Image.open(direct / f"in/{name}.webp") as image:
            assert image.info["loop"] == loop
    assert np.array_equal(read(direct / "in/still.webp"), translucent ^ np.array([255] * 3 + [0]))


@needs("heif-enc", "heif-convert", "avifenc", "avifdec", "convert", "exiftool")
def test_heif_and_avif(direct):
    green = np.full((64, 64, 3), [40, 160, 60], "u1")
    write(direct / "wide.png", green, icc_profile=wide_profile())
    write(direct / "quarters.png", quarters(64, 96))
    cv2.imwrite(str(direct / "deep.png"), smooth_16_bits()[..., ::-1])
    (direct / "in").mkdir()
    direct.sh(
        """heif-enc -q 95 wide.png -o in/wide.heic
        heif-enc -q 95 -b 10 deep.png -o in/deep.heic
        heif-enc -q 95 wide.png quarters.png -o in/two.heic
        convert quarters.png -quality 95 in/magick.heic
        avifenc -s 10 --min 0 --max 4 wide.png in/wide.avif
        avifenc -s 10 --min 0 --max 4 -d 10 -y 420 --cicp 9/16/9 deep.png in/deep.avif
        avifenc -s 10 --min 0 --max 4 -d 10 -y 444 deep.png full.avif
        avifenc -s 10 --min 0 --max 4 --irot 1 quarters.png in/turned.avif
        avifenc -s 10 --lossless quarters.png in/lossless.avif"""
    )
    assert not any(direct.notes("-r", INVERT, "--overwrite", "-o", "in", "in").values())
    said = direct.sh(
        """for f in in/*.heic; do heif-convert $f $f.png; done
        for f in in/*.avif; do avifdec $f $f.png; done"""
    )
    for kind in ("heic", "avif"):
        assert np.abs(read(direct / f"in/wide.{kind}.png", "RGB") - (255.0 - green)).max() <= 3
        assert profile_of(direct / f"in/wide.{kind}.png") == wide_profile()
        deep = opencv(direct / f"in/deep.{kind}.png")
        assert deep.dtype == "u2" and distance(deep, 65535 - smooth_16_bits()) < 300, kind
    assert re.search(r"Bit Depth *: 10\n(.*\n)*.*Primaries: 9\n.*Char\. *: 16\n", said)
    direct.run("-r", SAME, "-o", "out", "full.avif")
    assert re.search(r"Bit Depth *: 10", direct.sh("avifdec out/full.avif full.png"))
    assert distance(opencv(direct / "full.png"), smooth_16_bits()) < 300
    assert direct.tags("in/magick.heic")["QuickTime:ChromaFormat"] == 1
    inverse = 255 - quarters(64, 96)
    for name in ("magick.heic", "two.heic-2"):
        assert distance(read(direct / f"in/{name}.png", "RGB"), inverse) < 4
    assert distance(read(direct / "in/turned.avif.png"), np.rot90(inverse)) < 4
    assert np.array_equal(read(direct / "in/lossless.avif.png"), inverse)


@pytest.mark.parametrize("kind", ["heic", "avif", pytest.param("jxl", marks=needs_jxl)])
def test_quality_is_used(direct, kind):
    write(direct / "a.png", noise(64, 64))
    for quality in ("20", "80"):
        direct.run("-r", SAME, "--format", kind, "--quality", quality, "-o", quality, "a.png")
    low, high = ((direct / f"{quality}/a.{kind}").stat().st_size for quality in (20, 80))
    assert low < 0.7 * high


@needs_jxl
@needs("cjxl", "djxl", "vips")
def test_jpeg_xl(direct):
    deep = smooth_16_bits()
    write_animation(direct / "a.gif", disposal=1)
    cv2.imwrite(str(direct / "deep.png"), deep[..., ::-1])
    colours = write(direct / "wide.png", quarters() // 2 + 64, icc_profile=wide_profile())
    write(direct / "a.jpg", colours, quality=98, subsampling=0)
    translucent = write(direct / "clear.png", noise(channels=4) | np.array([0, 0, 0, 1], "u1"))
    (direct / "in").mkdir()
    direct.sh(
        """cjxl -d 0 deep.png in/deep.jxl; cjxl -d 0.3 wide.png in/wide.jxl; cjxl a.jpg in/jpeg.jxl
        cjxl -d 0 a.gif in/frames.jxl; vips jxlsave clear.png in/clear.jxl --lossless
        djxl in/frames.jxl before.apng"""
    )
    assert not any(direct.notes("-r", INVERT, "--overwrite", "-o", "in", "in").values())
    direct.sh("for f in in/*.jxl; do djxl $f $f.png; done; djxl in/frames.jxl frames.apng")
    assert np.array_equal(opencv(direct / "in/deep.jxl.png"), 65535 - deep)
    assert np.array_equal(
        read(direct / "in/clear.jxl.png"), translucent ^ np.array([255] * 3 + [0])
    )
    assert distance(read(direct / "in/jpeg.jxl.png", "RGB"), 255 - colours) < 4
    # djxl writes a lossy picture in colours of its own choice.
    with Image.open(direct / "in/wide.jxl.png") as image:
        spaces = map(io.BytesIO, (image.info["icc_profile"], wide_profile()))
        assert distance(np.asarray(ImageCms.profileToProfile(image, *spaces)), 255 - colours) < 4
    pictures, durations = zip(*frames(direct / "frames.apng"))
    pages = np.array([picture for picture, _ in frames(direct / "before.apng")])
    assert np.array_equal(pictures, 255 - pages) and durations == (50, 120, 300)


@needs("pnmtofits")
def test_fits_stays_fits(direct, fits):
    counts, cube = noise(9, 11, 1, "uint16"), noise(5 * 9, 11, 1).reshape(5, 9, 11)
    header = fits.Header({"EXPTIME": 30.5, "CRVAL1": 83.8, "HISTORY": "Dark subtracted"})
    table = fits.BinTableHDU.from_columns([fits.Column("flux", "E", array=[1, 2])])
    images = [fits.PrimaryHDU(counts, header), table, fits.ImageHDU(cube, name="CUBE")]
    fits.HDUList(images).writeto(direct / "in/astropy.fits", checksum=True)
    fits.CompImageHDU(counts).writeto(direct / "in/rice.fits")
    blank = fits.PrimaryHDU(np.array([[5, -99, 7]], "i2"), fits.Header({"BLANK": -99}))
    blank.writeto(direct / "in/blank.fits")
    grey = write(direct / "a.pgm", noise(channels=1))
    direct.sh("pnmtofits a.pgm >in/netpbm.fits")

    assert not any(direct.notes("-r", INVERT, "--overwrite", "-o", "in", "in").values())
    with fits.open(direct / "in/astropy.fits") as file:
        assert all(file[0].header[key] == header[key] for key in ("EXPTIME", "CRVAL1", "HISTORY"))
        assert np.array_equal(file[0].data, 65535 - counts)
        assert file[1].data["flux"].tolist() == [1, 2]
        assert np.array_equal(file["CUBE"].data, 255 - cube)
    with fits.open(direct / "in/astropy.fits", do_not_scale_image_data=True) as file:
        assert [hdu.verify_checksum() for hdu in file] == [1, 1, 1]
    assert np.array_equal(fits.getdata(direct / "in/rice.fits"), 65535 - counts)
    assert np.array_equal(fits.getdata(direct / "in/netpbm.fits"), 255 - grey)
    assert np.isnan(fits.getdata(direct / "in/blank.fits")).tolist() == [[False, True, False]]


def test_fits_to_tiff_and_back(direct, fits):
    counts = (np.mgrid[:32, :48][1] * 60 + 158 + np.mgrid[:32, :48][0]).astype("i2")
    data = {"counts": counts, "colour": np.stack([counts, counts + 1, counts + 2])}
    data |= {"pair": data["colour"][:2].astype("f4"), "unsigned": counts.astype("u2") * 20}
    for name, pixels in data.items():
        fits.writeto(direct / f"in/{name}.fits", pixels, fits.Header({"OBJECT": "M42"}))
    same = SAME + " space=perceptual"
    notes = direct.notes("-r", same, "--format", "tif", "-o", "tif", "in")
    assert set(notes.values()) == {"lost its FITS header"}
    direct.run("-r", same, "--format", "fits", "-o", "back", "tif")
    for name, pixels in data.items():
        result = tifffile.imread(direct / f"tif/{name}.tif")
        result = np.moveaxis(result, 2, 0) if name == "colour" else result
        assert result.dtype == pixels.dtype and np.array_equal(result, pixels[..., ::-1, :]), name
        with fits.open(direct / f"back/{name}.fits") as file:
            file.verify("exception")
            assert np.array_equal(np.squeeze([hdu.data for hdu in file]), pixels), name


@needs("convert", "pamdepth", "pamfile")
def test_pnm(direct):
    pixels = write(direct / "in/pillow.ppm", noise(5, 13))
    cv2.imwrite(str(direct / "in/opencv.pgm"), noise(5, 13, 1, "uint16"))
    direct.sh(
        """convert in/pillow.ppm -compress none -set comment Hello in/text.ppm
        convert in/pillow.ppm -monochrome in/bits.pbm
        convert in/bits.pbm -compress none in/text.pbm
        pamdepth 4095 in/opencv.pgm > in/counts.pgm
        cat in/pillow.ppm in/pillow.ppm > two.ppm"""
    )
    assert not any(direct.notes("-r", INVERT, "-o", "out", "in", "two.ppm").values())
    for name in direct.files("in"):
        before, after = (direct.magick(f"{side}/{name}", (5, 13, 3), 16) for side in ("in", "out"))
        assert np.abs(65535 - before.astype(int) - after).max() <= 1, name
    assert "maxval 4095" in direct.sh("pamfile out/counts.pgm")
    assert b"#Hello\n" in (direct / "out/text.ppm").read_bytes()
    assert np.array_equal(direct.magick("out/two.ppm", (10, 13, 3)), 255 - np.vstack([pixels] * 2))


@needs("convert", "vips", "exrmaketiled", "exrstdattr", "exrheader", "exrmultipart")
def test_formats_of_linear_light(direct, monkeypatch):
    monkeypatch.setenv("OPENCV_IO_ENABLE_OPENEXR", "1")
    light = (smooth_16_bits() / 100).astype("f4")
    for kind in ("pfm", "hdr", "exr"):
        cv2.imwrite(str(direct / f"in/opencv.{kind}"), light[..., ::-1])
    cv2.imwrite(str(direct / "in/grey.pfm"), light[..., 0])
    tifffile.imwrite(direct / "a.tif", light / 500, photometric="rgb")
    direct.sh(
        """convert a.tif -set colorspace RGB in/magick.hdr
        convert a.tif -strip -endian MSB in/magick.pfm
        vips copy a.tif in/vips.hdr
        exrmaketiled in/opencv.exr tiled.exr; exrstdattr -owner Someone tiled.exr in/tiled.exr
        exrmultipart -combine -i in/opencv.exr::left tiled.exr::right -o two.exr"""
    )
    direct.sh("convert a.tif -set colorspace RGB in/magick.exr")
    double = "convolve kernel=2 divisor=1"
    assert not any(direct.notes("-r", double, "-o", "out", "in", "two.exr").values())
    for name in direct.files("in"):
        before, after = (opencv(direct / f"{side}/{name}") for side in ("in", "out"))
        assert np.allclose(after, 2 * before, rtol=0.02 if "hdr" in name else 1e-6), name
    assert "Someone" in direct.sh("exrheader out/tiled.exr")
    assert re.findall(r'name .*"(\w+)"', direct.sh("exrheader out/two.exr")) == ["left", "right"]

    direct.run("-r", SAME, "--format", "png", "-o", "png", "in/magick.pfm")
    curve = 1.055 * (light / 500) ** (1 / 2.4) - 0.055
    assert np.abs(opencv(direct / "png/magick.png") / 65535 - curve).max() < 1e-4
    direct.run("-r", SAME, "--format", "exr", "-o", "exr", "png")
    assert np.abs(opencv(direct / "exr/magick.exr") - light / 500).max() < 1e-4

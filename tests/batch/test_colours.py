"""Profiles, --srgb and --depth, against lcms2 and arithmetic."""

import io
import struct

import numpy as np
import pytest
import tifffile
from PIL import Image, ImageCms

from batching import noise, png_chunk, png_layout, profile_of, quarters, read, write
from marks import each_route, needs
from profiles import D65, SPACES, Profile, profile

SRGB = Profile(D65, [(0.64, 0.33), (0.30, 0.60), (0.15, 0.06)], SPACES["Display P3"][2])
WIDE = ["Adobe RGB", "ProPhoto", "Display P3", "tables"]
ICC_TAG = 34675


def in_srgb(values, own):
    return SRGB.encode(own.to_xyz(values) @ np.linalg.inv(SRGB.to_xyz(np.eye(3))))


def write_tiff(path, pixels, own=None):
    tags = [(ICC_TAG, 7, len(own.bytes), own.bytes)] if own else []
    tifffile.imwrite(path, pixels, photometric="rgb", extratags=tags)
    return pixels


def says_srgb(path):
    """Its profile, if it has one, leaves sRGB's numbers as they are."""
    sample = Image.fromarray(noise())
    own = io.BytesIO(profile_of(path) or SRGB.bytes)
    seen = ImageCms.profileToProfile(sample, own, ImageCms.createProfile("sRGB"))
    return np.abs(np.asarray(seen, int) - noise()).max() <= 1


@each_route
def test_srgb_keeps_the_look_and_says_so(batch, via):
    for name in WIDE:
        write(batch / f"in/{name}.png", noise(channels=4), icc_profile=profile(name).bytes)
    write(batch / "in/plain.png", noise(channels=4))
    notes = batch.notes("--via", via, "--srgb", "-o", "out", "in")
    assert not any("profile" in text or "sRGB" in text for text in notes.values())
    assert np.array_equal(read(batch / "out/plain.png"), noise(channels=4))
    for name in WIDE:
        result = read(batch / f"out/{name}.png")
        wanted = in_srgb(noise(channels=4)[..., :3] / 255, profile(name)) * 255
        assert np.abs(result[..., :3] - wanted).max() <= 1, name
        assert np.array_equal(result[..., 3], noise(channels=4)[..., 3])
        assert says_srgb(batch / f"out/{name}.png") and not says_srgb(batch / f"in/{name}.png")


def test_a_format_without_profiles_gets_srgb_from_gimp(batch):
    pixels = write(batch / "a.png", noise(), icc_profile=profile("ProPhoto").bytes)
    assert "converted to sRGB" in batch.notes("--format", "tga", "-o", "out", "a.png")["a.png"]
    wanted = in_srgb(pixels / 255, profile("ProPhoto")) * 255
    assert np.abs(read(batch / "out/a.tga", "RGB") - wanted).max() <= 1


@each_route
@pytest.mark.parametrize("name", ["ProPhoto", "linear"])
def test_a_deep_master_is_rounded_once_on_its_way_to_8_bit_srgb(batch, via, name):
    pixels = write_tiff(batch / "a.tif", noise(dtype="uint16"), profile(name))
    batch.run("--via", via, "--srgb", "--depth", "8", "--format", "png", "-o", "out", "a.tif")
    assert png_layout(batch / "out/a.png")[0] == 8
    wanted = in_srgb(pixels / 65535, profile(name)) * 255
    assert np.abs(read(batch / "out/a.png", "RGB") - wanted).max() < 0.6


@pytest.mark.parametrize("name", ["Adobe RGB", "ProPhoto", "Display P3", "linear"])
def test_16_bits_reach_srgb_to_the_level(direct, name):
    pixels = noise(64, 96, 4, "uint16")
    pixels[:16, :, :3] >>= 6  # shadows, where the curves bend most
    write_tiff(direct / "a.tif", pixels, profile(name))
    direct.run("--srgb", "-o", "out", "a.tif")
    result = tifffile.imread(direct / "out/a.tif")
    wanted = in_srgb(pixels[..., :3] / 65535, profile(name)) * 65535
    assert np.abs(result[..., :3] - wanted).max() <= 1
    assert np.array_equal(result[..., 3], pixels[..., 3])


@needs("exiftool")
@each_route
def test_adobe_rgb_that_only_exif_states(batch, via):
    write(batch / "a.jpg", quarters(), quality=100, subsampling=0)
    batch.execute("exiftool", "-ColorSpace=Uncalibrated", "-InteropIndex#=R03", "a.jpg")
    pixels, adobe = read(batch / "a.jpg") / 255, profile("Adobe RGB")
    batch.run("--via", via, "--srgb", "--format", "png", "-o", "out", "a.jpg")
    assert np.abs(read(batch / "out/a.png", "RGB") - in_srgb(pixels, adobe) * 255).max() <= 1
    tags = batch.tags("out/a.png")
    assert tags["ExifIFD:ColorSpace"] == 1 and tags.get("InteropIFD:InteropIndex") != "R03"

    # Without its EXIF it needs a profile, or it would pass for sRGB.
    batch.run("--via", via, "--strip", "--format", "png", "-o", "bare", "a.jpg")
    batch.run("--srgb", "-o", "seen", "bare/a.png")
    assert np.abs(read(batch / "seen/a.png", "RGB") - in_srgb(pixels, adobe) * 255).max() <= 1


def test_colours_that_a_png_states_without_a_profile(direct):
    pixels = write(direct / "a.png", noise())
    white, primaries, (gamma, *_) = SPACES["ProPhoto"]
    points = [round(n * 1e5) for xy in (white, *primaries) for n in xy]
    chunks = png_chunk(b"cHRM", struct.pack(">8I", *points))
    chunks += png_chunk(b"gAMA", struct.pack(">I", round(1e5 / gamma)))
    data = (direct / "a.png").read_bytes()
    (direct / "a.png").write_bytes(data[:33] + chunks + data[33:])
    direct.run("--srgb", "-o", "out", "a.png")
    wanted = in_srgb(pixels / 255, profile("ProPhoto")) * 255
    assert np.abs(read(direct / "out/a.png") - wanted).max() <= 1
    assert b"cHRM" not in (direct / "out/a.png").read_bytes()


def test_an_hdr_picture_is_mapped_into_srgb(direct):
    """By BT.2408, a diffuse white of 203 nits is 58% of the PQ curve."""
    write(direct / "a.png", np.arange(256, dtype="u1")[None, :, None].repeat(3, 2))
    data, pq = (direct / "a.png").read_bytes(), png_chunk(b"cICP", bytes([9, 16, 0, 1]))
    (direct / "a.png").write_bytes(data[:33] + pq + data[33:])
    direct.run("--srgb", "-o", "out", "a.png")
    levels = read(direct / "out/a.png")[0, :, 1].astype(int)
    assert b"cICP" not in (direct / "out/a.png").read_bytes() and (np.diff(levels) >= 0).all()
    assert levels[0] == 0 and 200 < levels[148] < levels[170] <= levels[255] >= 254


@each_route
def test_a_photograph_is_filtered_in_its_own_light(batch, via):
    pixels = noise(dtype="uint16")
    for name in WIDE:
        write_tiff(batch / f"in/{name}.tif", pixels, profile(name))
    batch.run("--via", via, "-r", "desaturate mode=luminance", "in", "-o", "own")
    for name in WIDE:
        own = profile(name)
        light = own.decode(tifffile.imread(batch / f"own/{name}.tif") / 65535)
        assert np.abs(light - own.luminance(pixels / 65535)).max() < 2e-4, name
        with tifffile.TiffFile(batch / f"own/{name}.tif") as result:
            assert result.pages[0].tags[ICC_TAG].value == own.bytes


@each_route
def test_a_greater_depth_is_there_before_the_filter_rounds(batch, via):
    pixels = write(batch / "a.png", noise())
    third = "convolve kernel=1 divisor=3 space=perceptual"
    for depth, kind, top in (("16", "uint16", 65535), ("float", "float32", 1)):
        options = ("--via", via, "--depth", depth, "--format", "tif")
        batch.run("-r", third, *options, "-o", depth, "a.png")
        result = tifffile.imread(batch / f"{depth}/a.tif")
        assert result.dtype == kind
        assert np.abs(result / top - pixels / 255 / 3).max() < 1 / 65535


@each_route
def test_a_smaller_depth_is_no_loss_but_clipping_is(batch, via):
    pixels = write_tiff(batch / "in/deep.tif", noise(dtype="uint16"))
    write_tiff(batch / "in/bright.tif", np.full((8, 8, 3), 1.5, np.float32))
    write_tiff(batch / "in/dim.tif", np.full((8, 8, 3), 0.5, np.float32))
    notes = batch.notes("--via", via, "--depth", "8", "-o", "out", "in")
    assert [name for name, text in notes.items() if "clipped" in text] == ["bright.tif"]
    assert not any("bits" in text or "integers" in text for text in notes.values())
    assert np.array_equal(tifffile.imread(batch / "out/deep.tif"), np.rint(pixels / 257))


def test_negative_counts_are_not_lost_unnoticed(direct):
    counts = np.arange(-32, 32, dtype=np.int16).reshape(8, 8) * 500
    tifffile.imwrite(direct / "in/signed.tif", counts)
    assert "signed.tif" in direct.errors("--depth", "8", "--overwrite", "-o", "in", "in")
    assert np.array_equal(tifffile.imread(direct / "in/signed.tif"), counts)


@pytest.mark.parametrize(
    "via, kind, depth",
    [
        ("direct", "jpg", "16"),
        ("direct", "png", "float"),
        ("direct", "exr", "8"),
        ("direct", "pfm", "16"),
        ("gimp", "jpg", "16"),
        ("gimp", "png", "float"),
    ],
)
def test_a_depth_that_the_format_lacks_fails(batch, via, kind, depth):
    write(batch / "a.png", noise())
    job = ("--via", via, "--format", kind, "--depth", depth, "-o", "out", "a.png")
    assert f"--depth {depth}" in batch.errors(*job)["a.png"]
    assert batch.files("out") == []


@needs("convert")
@pytest.mark.parametrize("kind", ["bmp", "gif"])
def test_a_profile_in_a_plain_format(direct, kind):
    own = profile("Display P3")
    write(direct / "a.png", quarters(), icc_profile=own.bytes)
    direct.execute("convert", "a.png", "-type", "TrueColor", f"a.{kind}")
    direct.run("--srgb", "--format", "png", "-o", "out", f"a.{kind}")
    wanted = 255 * in_srgb(quarters() / 255, own).clip(0, 1)
    assert np.abs(read(direct / "out/a.png", "RGB") - wanted).max() < 1.5

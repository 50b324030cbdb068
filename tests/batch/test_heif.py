"""HEIC and AVIF as phones and encoders lay them out. avifdec is the judge of AVIF."""

import numpy as np
import pytest

from awkward import make, ramps
from batching import distance, frames, read
from heifs import encode_heif
from marks import needs

pytestmark = [needs("heif-enc", "avifenc"), pytest.mark.varies_by_system]


@pytest.mark.parametrize("name, rows", [("phone", 1), ("tiles", 2), ("long-exif", 1)])
def test_a_phones_picture_becomes_a_jpeg(direct, name, rows):
    direct.run("--format", "jpg", "-o", "out", make(f"{name}.heic", direct.work))
    assert distance(read(direct / f"out/{name}.jpg"), np.vstack([ramps(64, 64)] * rows)) < 4


def test_the_only_copy_of_a_gain_map_is_not_lost(direct):
    path = make("phone.heic", direct.work)
    before = path.read_bytes()
    assert (
        "gain map" in direct.errors("-r", "invert", "--overwrite", "-o", ".", path.name)[path.name]
    )
    assert path.read_bytes() == before


def test_properties_in_two_lists(direct):
    direct.run("--format", "png", "-o", "out", make("two-lists.avif", direct.work))
    pixels = read(direct / "out/two-lists.png")
    assert pixels.shape == (64, 64, 4) and distance(pixels[..., 3], pixels[..., 0]) < 1


def test_a_turned_and_mirrored_picture_keeps_its_alpha(direct):
    direct.run("-r", "invert", "-o", "out", make("turned.avif", direct.work))
    direct.execute("avifdec", "--depth", "8", "out/turned.avif", "a.png")
    upright = np.rot90(ramps())[::-1]
    assert distance(read(direct / "a.png"), np.dstack([255 - upright, upright[..., 0]])) < 2


def test_a_limited_range_is_widened(direct):
    levels = np.indices((16, 256))[1].astype("uint8")
    encode_heif(direct / "a.avif", levels, "--yuv", "400", "--range", "limited")
    direct.run("--format", "png", "-o", "out", "a.avif")
    assert distance(read(direct / "out/a.png", "L"), levels) < 1.5


def test_an_animation_stays_one(direct):
    direct.run("-r", "invert", "--quality", "100", "-o", "out", make("moving.avif", direct.work))
    described = direct.execute("avifdec", "--info", "out/moving.avif").stdout
    assert "0.50 seconds" in described and "4 frames" in described
    direct.run("--format", "png", "-o", "png", "out")
    wanted = frames(make("moving.png", direct.work))
    for (ours, shown), (theirs, _) in zip(frames(direct / "png/moving.png"), wanted, strict=True):
        assert distance(ours, 255 - theirs) < 2 and shown == 125


def test_colours_that_only_the_coded_picture_states(direct):
    coded = encode_heif(direct / "a.avif", ramps(), "--cicp", "9/16/9")
    (direct / "a.avif").write_bytes(coded.replace(b"colr", b"free"))
    direct.run("-r", "crop x=2", "-o", "out", "a.avif")
    described = direct.execute("avifdec", "--info", "out/a.avif").stdout
    assert "Color Primaries: 9" in described and "Transfer Char. : 16" in described


def test_stated_colours_become_a_jpegs_profile(direct):
    encode_heif(direct / "a.avif", ramps(), "--cicp", "12/13/6")
    direct.run("--format", "jpg", "-o", "out", "a.avif")
    red = direct.tags("out/a.jpg")["ICC_Profile:RedMatrixColumn"].split()
    assert np.allclose(np.array(red, float), [0.5151, 0.2412, -0.0011], atol=1e-3)

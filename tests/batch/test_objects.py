"""A batch with second pictures, and with results that gain alpha."""

import numpy as np
import pytest
import tifffile
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from batching import png_chunks, read, wide_profile, write
from filling import box_hole, save_mask
from marks import each_route
from objects import assert_only_the_object_is_left, case, overlap

STRIPES = np.tile(np.repeat(np.uint8([[200, 40, 40], [30, 30, 90]]), 4, 0), (60, 10, 1))

# A mask's colour and alpha, from its levels.
WITH_ALPHA = {
    "white on nothing": lambda levels: [levels * 0 + 255, levels],
    "black on nothing": lambda levels: [levels * 0, levels],
    "corrected in black": lambda levels: [levels, np.maximum(levels, np.roll(levels, 30, 1))],
    "opaque": lambda levels: [levels, levels * 0 + 255],
    "a dark cut-out": lambda levels: [STRIPES // 8, levels],
    "a grey cut-out": lambda levels: [STRIPES[..., 0] // 8, levels],
}


def spoilt(hole):
    return np.where(hole[..., None], np.uint8(255), STRIPES)


@each_route
def test_each_file_has_its_own_mask(batch, via):
    holes = {"a": box_hole((60, 80), 20, 20, 9, 9), "it's {b}.1": box_hole((60, 80), 50, 30, 9, 9)}
    for name, hole in holes.items():
        write(batch / f"in/{name}.png", spoilt(hole))
        save_mask(batch / f"masks/{name}.png", hole)
    write(batch / "in/lacks.png", STRIPES)
    write(batch / "in/small.png", STRIPES[:9])
    save_mask(batch / "masks/small.png", holes["a"])
    errors = batch.errors(
        "-r", "remove-object mask=masks/{stem}.png", "--via", via, "-o", "out", "in"
    )
    assert batch.files("out") == [f"{name}.png" for name in holes]
    assert all(np.array_equal(read(batch / f"out/{name}.png"), STRIPES) for name in holes)
    assert "masks/lacks.png" in errors["lacks.png"] and "No such file" in errors["lacks.png"]
    assert "mask has 80 x 60 pixels, but the picture has 80 x 9" in errors["small.png"]


@pytest.mark.parametrize("kind", ["jpg", "16-bit", "palette", "turned", *WITH_ALPHA])
def test_a_mask_as_people_save_it(batch, kind):
    hole = box_hole((60, 80), 20, 30, 11, 9)
    mask, levels = batch / ("m.jpg" if kind in ("jpg", "turned") else "m.png"), hole * np.uint8(255)
    exif = Image.Exif()
    exif[274] = 6
    if kind in WITH_ALPHA:
        write(mask, np.dstack(WITH_ALPHA[kind](levels)))
    else:
        {
            "jpg": lambda: write(mask, levels, quality=90),
            "16-bit": lambda: write(mask, levels * np.uint16(257)),
            "palette": lambda: Image.fromarray(levels).convert("RGB").quantize(2).save(mask),
            "turned": lambda: write(mask, np.rot90(levels), quality=90, exif=exif),
        }[kind]()
    write(batch / "a.png", spoilt(hole))
    batch.run("-r", f"remove-object mask={mask.name}", "-o", "out", "a.png")
    assert np.array_equal(read(batch / "out/a.png"), STRIPES)


@pytest.mark.parametrize("clear, ground", [(3, 0), (3, 15), (20, 0)])
def test_a_dim_mask_that_was_moved_is_no_cut_out(batch, clear, ground):
    hole = box_hole((60, 80), 30, 30, 11, 9)
    opacity = np.full(hole.shape, 255, "u1")
    opacity[:, :clear] = 0
    write(batch / "m.png", np.dstack([np.where(hole, 200, ground).astype("u1"), opacity]))
    write(batch / "a.png", spoilt(hole))
    batch.run("-r", "remove-object mask=m.png", "-o", "out", "a.png")
    assert np.array_equal(read(batch / "out/a.png"), STRIPES)


def test_a_map_with_transparent_parts_is_no_cut_out(batch):
    levels, opacity = np.full((60, 80), 90, "u1"), box_hole((60, 80), 0, 0, 40, 40) * np.uint8(255)
    write(batch / "clear.png", np.dstack([levels, opacity]))
    write(batch / "black.png", np.minimum(levels, opacity))
    write(batch / "a.png", STRIPES)
    for name in "clear", "black":
        batch.run("-r", f"lens-blur radius=6 map={name}.png", "-o", name, "a.png")
    assert np.array_equal(read(batch / "clear/a.png"), read(batch / "black/a.png"))


def test_a_batch_has_no_selection(batch):
    write(batch / "a.png", STRIPES)
    assert "Give a file" in batch.errors("-r", "remove-object", "-o", "out", "a.png")["a.png"]


def test_layers_that_stay_layers(batch):
    hole = box_hole((60, 80), 20, 20, 9, 9)
    write(batch / "a.png", spoilt(hole))
    save_mask(batch / "a-mask.png", hole)
    batch.run("--format", "xcf", "-o", "in", "a.png")
    batch.run("-r", "remove-object mask={stem}-mask.png", "-o", "out", "in")
    batch.run("--format", "png", "-o", "flat", "out")
    assert np.array_equal(read(batch / "flat/a.png", "RGB"), STRIPES)


def test_a_cut_out_gains_alpha_and_keeps_its_metadata(batch):
    pixels, recipe, wanted = case("person")
    exif = Image.Exif()
    exif[315] = "A photographer"
    for name in ("a.png", "b.tif", "c.jpg"):
        write(batch / f"in/{name}", pixels, exif=exif, icc_profile=wide_profile(), quality=95)
    notes = batch.notes("-r", recipe, "-o", "out", "in")
    for name in ("a.png", "b.tif"):
        result = read(batch / f"out/{name}")
        assert_only_the_object_is_left(result, pixels)
        assert not notes[name]
        assert overlap(result[..., 3] > 127, wanted) > 0.98
    assert read(batch / "out/c.jpg")[:50, -50:].min() == 255 and "transparen" in notes["c.jpg"]
    for name in notes:
        assert batch.tags(f"out/{name}")["IFD0:Artist"] == "A photographer"
        assert Image.open(batch / f"out/{name}").info["icc_profile"] == wide_profile()


def test_a_cut_out_keeps_what_only_its_format_has(batch):
    pixels, recipe, _ = case("person")
    chunks = PngInfo()
    chunks.add_text("Author", "A photographer")
    chunks.add(b"bKGD", bytes(6))
    chunks.add(b"sBIT", bytes([8, 8, 8]))
    write(batch / "in/a.png", pixels, pnginfo=chunks)
    tags = (65000, "s", 0, "private"), (281, "H", 3, (255,) * 3)
    tifffile.imwrite(batch / "in/b.tif", pixels, extratags=tags, byteorder=">")
    write(batch / "in/c.webp", pixels, lossless=True)
    notes = batch.notes("-r", recipe, "-o", "out", "in")
    for name in notes:
        result = read(batch / f"out/{name}")
        opaque = result[..., 3] == 255
        assert not notes[name] and 0.2 < opaque.mean() < 0.8
        assert np.array_equal(result[opaque, :3], pixels[opaque])
    kept = dict(png_chunks(batch / "out/a.png"))
    assert kept[b"tEXt"] == b"Author\0A photographer" and b"bKGD" in kept and b"sBIT" not in kept
    with tifffile.TiffFile(batch / "out/b.tif") as tiff:
        assert tiff.pages[0].tags[65000].value == "private" and 281 not in tiff.pages[0].tags


def test_a_scan_with_white_as_zero_gains_alpha(batch):
    pixels, recipe, _ = case("person")
    tifffile.imwrite(batch / "a.tif", 255 - pixels[..., 1], photometric="miniswhite")
    batch.run("-r", recipe, "-o", "out", "a.tif")
    result = read(batch / "out/a.tif")
    opaque = result[..., 1] == 255
    assert opaque.mean() > 0.2 and np.array_equal(result[opaque, 0], pixels[opaque, 1])


def test_a_jpeg_is_not_replaced_by_its_cut_out(batch):
    pixels, recipe, _ = case("person")
    write(batch / "in/a.jpg", pixels)
    before = (batch / "in/a.jpg").read_bytes()
    assert "may not replace" in batch.errors("-r", recipe, "--overwrite", "-o", "in", "in")["a.jpg"]
    assert (batch / "in/a.jpg").read_bytes() == before

"""JPEG on the card. Its pixels and bytes are libjpeg-turbo's, as Pillow and cjpeg have it."""

import io
import re

import numpy as np
import pytest
import tifffile
from PIL import Image, ImageCms, ImageOps

from backends import hold_to
from batching import INVERT, SAME, distance, quarters, read, wide_profile
from jpegs import SAMPLINGS, camera_exif, cjpeg, encoded, jpeg_segments, scan_of, with_segments
from marks import needs
from pictures import photo

pytestmark = needs("cjpeg")

GPU, CPU = ("--codec", "gpu"), ("--codec", "cpu")
# Around the edges of blocks and MCUs, and the widths at which libjpeg does not interpolate.
SIZES = [(1, 1), (2, 3), (9, 4), (5, 5), (8, 8), (16, 17), (24, 7), (18, 40), (33, 31), (131, 257)]


def play_card(batch, **controls):
    batch.env |= hold_to("standin")["env"]
    batch.use_standin(log=batch.temp / "log", **controls)
    return batch


def logged(batch, word):
    log = batch.temp / "log"
    return re.findall(f"^{word}.*", log.read_text() if log.exists() else "", re.M)


@pytest.fixture(params=["standin", "cuda"])
def card(request, direct):
    if request.param == "standin":
        play_card(direct)
    else:
        direct.env |= hold_to("cuda")["env"]
    yield direct
    assert not logged(direct, "violation")


def put(batch, name, pixels, **options):
    (batch / f"in/{name}.jpg").write_bytes(encoded(pixels, "JPEG", **{"quality": 90} | options))


def put_by_cjpeg(batch, name, pixels, options):
    (batch / f"in/{name}.jpg").write_bytes(cjpeg(pixels, options))


def put_large(batch, count=1):
    """Of a size that "auto" gives to the card."""
    for i in range(count):
        put(batch, i, np.roll(photo(1000, 1008), 99 * i, axis=1))


def colourful(height, width, seed=0):
    """Every pixel differs from its neighbours in colour, so that no rounding of chroma hides."""
    grain = np.random.default_rng(seed).integers(-40, 40, (height, width, 3))
    return (photo(height, width, "coffee") + grain).clip(0, 255).astype("u1")


def convert(batch, out, *options, status=0):
    """Each input's decoder and encoder, by its stem."""
    report = batch.report(*options, "-o", out, "in", status=status)
    return {name[3:-4]: (line["decoder"], line["encoder"]) for name, line in report.items()}


def upright(path):
    with Image.open(path) as image:
        return np.asarray(ImageOps.exif_transpose(image))


def assert_decoded_on_card(batch, *options):
    used = convert(batch, "out", *GPU, *options, "--format", "png")
    assert used and set(used.values()) == {("gpu", None)}, used
    for name in used:
        wanted = upright(batch / f"in/{name}.jpg")
        assert np.array_equal(read(batch / f"out/{name}.png"), wanted), name


@pytest.mark.parametrize("sampling", SAMPLINGS)
def test_every_size_is_decoded_as_by_libjpeg(card, sampling):
    for i, (height, width) in enumerate(SIZES):
        for restarts in ("", "-restart 1B", "-restart 1", f"-restart {2 + i}B -optimize"):
            options = f"{sampling} -quality {100 - 7 * i} {restarts}"
            put_by_cjpeg(card, f"{width} {options}", colourful(height, width, i), options)
    assert_decoded_on_card(card)


def test_extreme_pictures_are_decoded_as_by_libjpeg(card):
    """One server takes them all, so short and long files follow each other through its memory."""
    specks = np.random.default_rng(3).integers(0, 2, (300, 400, 3), "u1") * 255
    put(card, "a edges", quarters(66, 98), subsampling=2, quality=100)
    put(card, "b longest codes", specks, quality=100, subsampling=0)
    put(card, "c grey with 2x2", photo(131, 97)[..., 1], subsampling=2)
    put(card, "d longest own codes", colourful(500, 700), optimize=True, quality=98)
    put_by_cjpeg(card, "e steps of 16 bits", photo(120, 200), "-quality 3")
    put_by_cjpeg(card, "f many intervals", colourful(600, 800), "-restart 1B -sample 1x1")
    assert_decoded_on_card(card, "-j", "1")


def test_a_flat_picture_takes_more_effort(card):
    """Its codes repeat, so a reader that starts out of step stays so."""
    pixels = np.full((2400, 3200, 3), 77, "u1")
    pixels[:9, :21] = photo(9, 21)
    put(card, "flat", pixels)
    assert_decoded_on_card(card)


def test_a_file_without_huffman_tables_has_the_standard_ones(card):
    """As the frames of Motion JPEG are."""
    jpeg = encoded(photo(60, 90), "JPEG")
    (card / "in/a.jpg").write_bytes(
        jpeg[: jpeg.index(b"\xff\xc4")] + jpeg[jpeg.index(b"\xff\xda") :]
    )
    assert_decoded_on_card(card)


def test_every_orientation(card):
    for turn in range(1, 9):
        put(card, turn, colourful(75, 130), exif=camera_exif(turn))
        put(card, f"grey {turn}", colourful(41, 30)[..., 0], exif=camera_exif(turn))
    assert_decoded_on_card(card)


@pytest.mark.parametrize("depth", ["16", "float"])
def test_depth_is_changed_on_the_card(card, depth):
    put(card, "a", colourful(75, 130), exif=camera_exif(6))
    put(card, "b", colourful(41, 30)[..., 0])
    options = "--depth", depth, "--format", "tif"
    assert set(convert(card, "gpu", *GPU, *options).values()) == {("gpu", None)}
    for name in "ab":
        stored = upright(card / f"in/{name}.jpg")
        wanted = stored.astype("u2") * 257 if depth == "16" else (stored / 255).astype("f4")
        assert np.array_equal(tifffile.imread(card / f"gpu/{name}.tif"), wanted)


def to_srgb(pixels):
    source = ImageCms.ImageCmsProfile(io.BytesIO(wide_profile()))
    target = ImageCms.createProfile("sRGB")
    return np.asarray(ImageCms.profileToProfile(Image.fromarray(pixels), source, target, 1))


@pytest.mark.parametrize("recipe", [[], ["-r", "resize scale=0.5 convolve kernel=sharpen"]])
def test_srgb_is_made_on_the_card(card, recipe):
    put(card, "a", colourful(150, 200), icc_profile=wide_profile(), subsampling=0)
    convert(card, "wide", *GPU, *recipe, "--format", "png")
    convert(card, "srgb", *GPU, *recipe, "--format", "png", "--srgb")
    convert(card, "deep", *GPU, *recipe, "--format", "tif", "--srgb", "--depth", "16")
    wide, result = read(card / "wide/a.png"), read(card / "srgb/a.png")
    assert np.abs(result.astype(int) - to_srgb(wide)).max() <= 1 < distance(result, wide)
    assert distance(tifffile.imread(card / "deep/a.tif") / 257, result) < 0.6
    assert convert(card, "jpeg", *GPU, *recipe, "--srgb") == {"a": ("gpu", "gpu")}
    wanted = encoded(result, "JPEG", quality=90, subsampling=0)
    assert scan_of((card / "jpeg/a.jpg").read_bytes()) == scan_of(wanted)


def test_only_compressed_data_crosses_to_the_card_and_back(direct):
    batch = play_card(direct, log_uploads=1)
    put(batch, "a", photo(300, 400), icc_profile=wide_profile(), exif=camera_exif(6))
    assert convert(batch, "out", *GPU, "-r", "equalize", "--srgb") == {"a": ("gpu", "gpu")}
    for word, path in ("uploaded", "in/a.jpg"), ("downloaded", "out/a.jpg"):
        moved = sum(int(line.split()[1]) for line in logged(batch, word))
        assert 0 < moved < (batch / path).stat().st_size


def test_other_kinds_go_to_the_cpu(direct):
    batch = play_card(direct)
    Image.fromarray(photo(70, 90)).convert("CMYK").save(batch / "in/cmyk.jpg")
    for kind in "progressive", "arithmetic", "rgb", "sample 4x1", "sample 2x2,2x1,1x1":
        put_by_cjpeg(batch, kind, photo(70, 90), f"-{kind}")
    used = convert(batch, "gpu", *GPU, "-r", INVERT, "--format", "png")
    convert(batch, "cpu", *CPU, "-r", INVERT, "--format", "png")
    assert set(used.values()) == {("cpu", None)}
    for name in used:
        assert np.array_equal(read(batch / f"gpu/{name}.png"), read(batch / f"cpu/{name}.png"))


@pytest.mark.parametrize("quality", [5, 60, 90, 100])
def test_every_size_is_encoded_as_by_libjpeg(card, quality):
    for sampling in SAMPLINGS:
        for i, (height, width) in enumerate(SIZES):
            put_by_cjpeg(card, f"{sampling} {i}", colourful(height, width, i), sampling)
    options = "-r", INVERT, "--quality", str(quality)
    used = convert(card, "gpu", *GPU, *options)
    convert(card, "cpu", *CPU, *options)
    assert set(used.values()) == {("gpu", "gpu")}, used
    for name in used:
        ours, sampling = (card / f"gpu/{name}.jpg").read_bytes(), name.rsplit(" ", 1)[0]
        peer = cjpeg(
            255 - read(card / f"in/{name}.jpg"), f"{sampling} -baseline -quality {quality}"
        )
        assert scan_of(ours) == scan_of(peer), name
        assert ours == (card / f"cpu/{name}.jpg").read_bytes(), name


def test_a_scan_that_outgrows_its_room_is_encoded_again(card):
    """Specks have the largest coefficients, and stripes the most bytes to stuff."""
    specks = np.random.default_rng(3).integers(0, 2, (200, 300, 3), "u1") * 255
    stripes = (np.indices((200, 300, 3))[1] // 8 % 2 * 255).astype("u1")
    for name, pixels in ("specks", specks), ("stripes", stripes):
        Image.fromarray(pixels).save(card / f"in/{name}.ppm")
    used = convert(card, "out", *GPU, "--format", "jpg", "--quality", "100")
    assert set(used.values()) == {(None, "gpu")}
    for name, pixels in ("specks", specks), ("stripes", stripes):
        wanted = encoded(pixels, "JPEG", quality=100, subsampling=0)
        assert scan_of((card / f"out/{name}.jpg").read_bytes()) == scan_of(wanted)
    assert (card / "out/specks.jpg").stat().st_size > specks.size


@pytest.mark.parametrize(
    "work",
    [
        ["-r", INVERT],
        ["-r", "resize width=60 convolve kernel=sharpen", "--strip-gps"],
        ["-r", "equalize gaussian-blur sigma=2", "--srgb", "--histogram"],
        ["--quality", "85", "--strip"],
    ],
    ids=["same size", "shrinking", "srgb", "no recipe"],
)
def test_all_but_the_pixels_is_as_with_libjpeg(card, work):
    jpeg = encoded(photo(150, 200), "JPEG", exif=camera_exif(6), icc_profile=wide_profile())
    private = (0xEB, b"JP\0\1 credentials"), (0xFE, b"\xe9t\xe9")
    (card / "in/a.jpg").write_bytes(with_segments(jpeg, *private) + b"\0\0\0\x18ftypmp42 video")
    on_card, on_cpu = (
        card.report(*way, *work, "-o", way[1], "in")["in/a.jpg"] for way in (GPU, CPU)
    )
    assert [on_card["decoder"], on_card["encoder"]] == ["gpu", "gpu"]
    assert [on_cpu["decoder"], on_cpu["encoder"]] == ["cpu", "cpu"]
    assert on_card["notes"] == on_cpu["notes"]
    ours, wanted = card / "gpu/a.jpg", card / "cpu/a.jpg"
    assert jpeg_segments(ours) == jpeg_segments(wanted)
    assert distance(read(ours), read(wanted)) < 1
    assert "--srgb" in work or ours.read_bytes() == wanted.read_bytes()


@pytest.mark.parametrize("megabytes", [0, 6])
def test_steps_work_on_the_decoded_picture_where_it_lies(card, megabytes):
    """In one band, and under a budget in several."""
    put(card, "a", photo(300, 420, "coffee"), quality=100, subsampling=0)
    card.env["GIMP_CUDA_MEMORY_MB"] = str(megabytes)
    for recipe in (
        "crop x=5 y=9 morphology radius=2 border=wrap",
        "resize scale=0.7 clahe unsharp-mask sigma=3 border=wrap",
        "motion-blur length=20 angle=30 median radius=3 opacity=0.5",
        "stretch",
    ):
        options = "-r", recipe, "--overwrite"
        assert convert(card, "gpu", *GPU, *options) == {"a": ("gpu", "gpu")}
        convert(card, "sent", *CPU, *options)
        assert (card / "gpu/a.jpg").read_bytes() == (card / "sent/a.jpg").read_bytes(), recipe


@pytest.mark.parametrize("megabytes, wanted", [(10, "cpu"), (16, "gpu")])
def test_the_codec_keeps_to_the_budget(direct, megabytes, wanted):
    """The picture has 3 MB, and decoding it takes 9 more."""
    batch = play_card(direct)
    batch.env["GIMP_CUDA_MEMORY_MB"] = str(megabytes)
    put(batch, "a", photo(1000, 1008), subsampling=0)
    assert convert(batch, "out", *GPU, "-r", INVERT, "--format", "png") == {"a": (wanted, None)}
    assert np.array_equal(read(batch / "out/a.png"), 255 - read(batch / "in/a.jpg"))


def test_damaged_files_are_refused_as_on_the_cpu(direct):
    batch, rng = play_card(direct), np.random.default_rng(5)
    wholes = [cjpeg(photo(120, 160), f"-quality 90 {more}") for more in ("", "-restart 3B")]
    for i, whole in enumerate(wholes * 30):
        at = int(rng.integers(len(whole) // 4, len(whole) - 300))
        harm = [
            whole[:at] + bytes([whole[at] ^ 1 << i % 8]) + whole[at + 1 :],
            whole[:at] + bytes(200) + whole[at + 200 :],
            whole[:at] + whole[at + 200 :],
            whole[:at] + b"\xff\xd9",
            whole[:-2] + rng.bytes(40).replace(b"\xff", b"") + b"\xff\xd9",
        ]
        (batch / f"in/{i}.jpg").write_bytes(harm[i % 5])
    on_card, on_cpu = (
        batch.report(*way, "--format", "png", "-o", way[1], "in", status=1) for way in (GPU, CPU)
    )
    for name, line in on_cpu.items():
        assert (on_card[name]["error"], on_card[name]["notes"]) == (line["error"], line["notes"])
    passed = [name[3:-4] for name, line in on_cpu.items() if not line["error"]]
    assert 0 < sum(line["decoder"] == "gpu" for line in on_card.values()) <= len(passed) < 30
    for name in passed:
        assert np.array_equal(read(batch / f"gpu/{name}.png"), read(batch / f"cpu/{name}.png"))


def test_what_follows_a_picture_is_found_after_a_plain_one(direct):
    """A server then presumes that the next file ends with its picture too."""
    batch = play_card(direct)
    plain, second = (encoded(photo(side, 90), "JPEG") for side in (70, 40))
    kinds = {"appended": plain + second, "cut": plain[:900] + b"\xff\xd9"}
    kinds["comment"] = plain[:-2] + b"\xff\xfe\0\6late\xff\xd9"
    kinds["progressive"] = encoded(photo(70, 90), "JPEG", progressive=True) + second
    for name, jpeg in kinds.items():
        (batch / f"in/{name} 0.jpg").write_bytes(plain)
        (batch / f"in/{name} 1.jpg").write_bytes(jpeg)
    on_card, on_cpu = (
        batch.report(*way, "-j", "1", "-r", INVERT, "-o", way[1], "in", status=1)
        for way in (GPU, CPU)
    )
    assert on_card["in/appended 1.jpg"]["decoder"] == "gpu" and on_cpu["in/appended 1.jpg"]["notes"]
    for name, line in on_cpu.items():
        assert (on_card[name]["error"], on_card[name]["notes"]) == (line["error"], line["notes"])
    for name in batch.files("cpu"):
        assert (batch / f"gpu/{name}").read_bytes() == (batch / f"cpu/{name}").read_bytes()


def assert_inverted(batch, name):
    wanted = encoded(255 - read(batch / f"in/{name}.jpg"), "JPEG", quality=90)
    assert scan_of((batch / f"out/{name}.jpg").read_bytes()) == scan_of(wanted)


@pytest.mark.parametrize("controls", [{}, {"pinning": 0}])
def test_auto_takes_from_the_card_what_pays(direct, controls):
    batch = play_card(direct, **controls)
    put_large(batch)
    put(batch, "small", photo(64, 64))
    assert convert(batch, "out", "-r", INVERT) == {"0": ("gpu", "gpu"), "small": ("cpu", "cpu")}
    assert_inverted(batch, "0")


@pytest.mark.parametrize(
    "recipe, settings, starts",
    [
        (INVERT, {}, False),
        ("gaussian-blur sigma=20", {}, True),
        (INVERT, {"GIMP_CUDA_BACKEND": "cuda"}, True),
        (INVERT, {"GIMP_CUDA_SHORT_MS": "0"}, True),
    ],
)
def test_a_short_job_does_not_start_the_card(direct, recipe, settings, starts):
    batch = play_card(direct, log_calls=1)
    del batch.env["GIMP_CUDA_BACKEND"], batch.env["GIMP_CUDA_SHORT_MS"]
    batch.env |= settings
    put_large(batch)
    result = batch.run("-r", recipe, "-o", "out", "in")
    assert bool(logged(batch, "called")) == starts and "CPU" not in result.stderr


def test_codec_gpu_needs_a_card(direct):
    batch = play_card(direct, devices=0)
    del batch.env["GIMP_CUDA_BACKEND"]
    put_large(batch)
    assert convert(batch, "out", "-r", INVERT) == {"0": ("cpu", "cpu")}
    said = batch.run(*GPU, "-r", SAME, "-o", "again", "in", status=1).stderr
    assert "--codec gpu cannot be used: no device found" in said


@pytest.mark.parametrize("fault", ["once", "memory", "sticky", "kill"])
@pytest.mark.parametrize(
    "call, at", [("cudaStreamSynchronize", 1), ("cudaStreamSynchronize", 2), ("cudaMalloc", 2)]
)
def test_a_fault_costs_one_file_its_time_on_the_card(direct, call, at, fault):
    """In the decoder, in the encoder, and as the decoder gets its memory."""
    batch = play_card(direct, fail_call=call, fail_at=at, fail_with=fault, fail_workers=1)
    del batch.env["GIMP_CUDA_BACKEND"]
    for i in range(3):
        put(batch, i, photo(100 + i, 150))
    used = convert(batch, "out", *GPU, "-r", INVERT, "-j", "1")
    assert len(logged(batch, "failed")) == 1
    assert list(used.values()).count(("gpu", "gpu")) >= 2, used
    for name in used:
        assert_inverted(batch, name)
    assert not logged(batch, "violation")


@pytest.mark.parametrize("name", ["astronaut", "coffee", "rocket"])
@pytest.mark.parametrize("width", [30, 60, 120])
def test_a_reduced_decode_keeps_the_bound(direct, name, width):
    put(direct, "a", photo(640, 960, name), exif=camera_exif(3))
    Image.fromarray(upright(direct / "in/a.jpg")).save(direct / "in/whole.png")
    recipe = f"resize width={width} space=perceptual"
    convert(direct, "out", *CPU, "-r", recipe, "--format", "png")
    assert 0 < distance(read(direct / "out/a.png"), read(direct / "out/whole.png")) <= 0.5

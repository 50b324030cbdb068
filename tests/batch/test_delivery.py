"""Several sizes, names by date, a limit, rights and a watermark."""

import re

import numpy as np
import pytest
import tifffile
from PIL import Image, JpegImagePlugin

from batching import read, wide_profile, write
from harness import SOURCE
from marks import each_route, needs_standin
from pictures import from_unit, photo, psnr, to_unit
from profiles import profile, srgb
from raws import write_dng
from samples import sample

PHOTO = photo()[:300, 30:480]
AWKWARD = """© Zoë <O'Neil> & "Co" $(x) \\ %s {n}"""


def set_tags(batch, path, *tags):
    batch.execute("exiftool", "-overwrite_original", *tags, path)


def test_the_manuals_job(batch):
    write(batch / "wedding/a.jpg", PHOTO, quality=95, icc_profile=wide_profile())
    write(batch / "b.png", np.rot90(PHOTO))
    batch.execute("heif-enc", "-q", "90", "-o", "wedding/b.heic", "b.png")
    tifffile.imwrite(batch / "wedding/c.tif", from_unit(to_unit(PHOTO), "uint16"))
    write_dng(batch / "wedding/d.dng", PHOTO)
    for minute, name in enumerate(["d.dng", "b.heic", "a.jpg", "c.tif"]):
        set_tags(
            batch,
            f"wedding/{name}",
            f"-DateTimeOriginal=2026:06:13 15:0{minute}:00",
            "-GPSLatitude=48",
        )
    command = re.search(r"```sh\n(.*?)```", (SOURCE / "docs/delivering.md").read_text(), re.S)[1]
    batch.sh(command.replace("4096,2048,1024", "400,200,100").replace("max-kb 900", "max-kb 25"))
    names = [f"{size}/2026-06-13-00{n}.jpg" for size in (100, 200, 400) for n in (1, 2, 3, 4)]
    assert batch.files("delivery") == names
    for name in names:
        path, tags = batch / f"delivery/{name}", batch.tags(f"delivery/{name}")
        picture = Image.open(path)
        assert max(picture.size) == int(name[:3]) and path.stat().st_size <= 25000
        assert (picture.height > picture.width) == name.endswith("2.jpg")
        assert picture.info.get("icc_profile") != wide_profile() and not any(
            "GPS" in key for key in tags
        )
        assert tags["IFD0:Copyright"] == tags["XMP-dc:Rights"] == tags["IPTC:CopyrightNotice"]
    plain = np.array(Image.fromarray(PHOTO).resize((400, 267), Image.LANCZOS))
    result = read(batch / f"delivery/{names[-1]}")
    assert 20 < psnr(result, to_unit(plain)) < 35


@each_route
@pytest.mark.parametrize("name", ["a.png", "a.gif", "pages.tif", "turned.jpg"])
def test_each_size_is_what_a_resize_would_give(batch, via, name):
    exif = Image.Exif()
    exif[274] = 6
    options = {
        "pages.tif": {"save_all": True, "append_images": [Image.fromarray(PHOTO[:99])]},
        "turned.jpg": {"exif": exif},
    }
    write(batch / name, PHOTO, **options.get(name, {}))
    job = "--via", via, "--format", "tif", name
    line = batch.report(
        "-r", "invert", "--sizes", "100, 900,240", "--name", "{width}", "-o", "out", *job
    )[name]
    for size, output in zip((900, 240, 100), line["outputs"], strict=True):
        batch.run(
            "-r",
            f"invert resize width={size} height={size}",
            "--name",
            "{width}",
            "-o",
            "each",
            *job,
        )
        with tifffile.TiffFile(batch / output) as ours, tifffile.TiffFile(
            batch / output.replace("out", "each")
        ) as theirs:
            for a, b in zip(ours.pages, theirs.pages, strict=True):
                assert np.abs(a.asarray().astype(int) - b.asarray()).max() <= 1


def test_a_batch_of_sizes_resumes(batch):
    write(batch / "a.png", PHOTO)
    job = "-r", "median", "--sizes", "200,100,50", "--histogram", "-o", "out", "a.png"
    batch.run(*job)
    assert batch.files("out") == ["a-100.png", "a-200.png", "a-200.png.histogram.csv", "a-50.png"]
    (batch / "out/a-100.png").unlink()
    (batch / "out/a-50.png").write_text("mine")
    assert batch.report("--skip-existing", *job)["a.png"]["status"] == "done"
    assert (
        read(batch / "out/a-100.png").shape[1] == 100
        and (batch / "out/a-50.png").read_text() == "mine"
    )


ROOMY = "-r", "develop shadows=0.5", "--sizes", "60,30", "--max-kb", "99"
TIGHT = "-r", "median", "--sizes", "100,30", "--max-kb", "3", "--strip"


def deliver_on_card(batch, work, **controls):
    """Gives the report, after it has held the results to those of the CPU."""
    for name in "ab":
        write(batch / f"in/{name}.jpg", PHOTO[:80, :120], icc_profile=wide_profile())
    job = *work, "--srgb", "-j1", "in"
    batch.run("-o", "cpu", *job, env={"GIMP_CUDA_BACKEND": "cpu"})
    batch.use_standin(log=batch.temp / "log", **controls)
    report = batch.report("--codec", "gpu", "-o", "card", *job)
    assert len(batch.files("cpu")) == 4
    for name in batch.files("cpu"):
        assert psnr(read(batch / f"card/{name}"), to_unit(read(batch / f"cpu/{name}"))) > 45
    return report, (batch.temp / "log").read_text()


@needs_standin
def test_the_card_decodes_once_for_all_sizes(batch):
    report, log = deliver_on_card(batch, ROOMY, log_uploads=1)
    for line in report.values():
        assert line["decoder"] == line["encoder"] == "gpu" and not line["notes"]
    assert max(int(size) for size in re.findall(r"uploaded: (\d+)", log)) < 80 * 120 * 3


@needs_standin
def test_a_picture_stays_on_the_card_for_all_sizes_and_qualities(batch):
    report, log = deliver_on_card(batch, TIGHT, log_uploads=1)
    assert all(line["decoder"] == line["encoder"] == "gpu" for line in report.values())
    moved = [int(size) for size in re.findall(r"loaded: (\d+)", log)]
    assert len(moved) > 10 and max(moved) < 100 * 67


@needs_standin
@pytest.mark.parametrize("at", [2, 3, 4])
def test_a_picture_that_the_card_loses_is_filtered_again(batch, at):
    fault = {"fail_call": "cudaStreamSynchronize", "fail_with": "kill", "fail_workers": 1}
    assert "failed" in deliver_on_card(batch, TIGHT, fail_at=at, **fault)[1]


@pytest.mark.parametrize("kind", ["jpg", "webp"])
def test_the_best_quality_that_fits(batch, kind):
    write(batch / "a.png", PHOTO)

    def made(*options):
        batch.run("--format", kind, "--overwrite", *options, "-o", "out", "a.png")
        return (batch / f"out/a.{kind}").read_bytes()

    for low, options in (60, ("--subsampling", "420") * (kind == "jpg")), (80, ()):
        files = [made("--quality", str(q), *options) for q in range(low, low + 10)]
        limit = -(-len(files[0]) // 1000)
        assert made("--max-kb", str(limit)) == [f for f in files if len(f) <= limit * 1000][-1]
    assert made("--max-kb", "999", "--quality", "30") == made("--quality", "30")


def test_a_limit_alone_copies_what_fits_and_names_what_cannot(batch):
    write(batch / "in/small.jpg", PHOTO[:20, :20], quality=99)
    write(batch / "in/large.jpg", PHOTO, quality=99)
    write(batch / "in/huge.jpg", photo(2000, 2000))
    write(batch / "in/a.png", PHOTO)
    errors = batch.errors("--max-kb", "12", "-o", "out", "in")
    assert (
        "only at quality" in batch.notes("--max-kb", "8", "-o", "poor", "in/large.jpg")["large.jpg"]
    )
    poor = batch.notes("--max-kb", "8", "--sizes", "450,50", "-o", "sizes", "in/large.jpg")
    assert "in size 450, fits" in poor["large.jpg"] and "size 50" not in poor["large.jpg"]
    assert "no quality" in errors["a.png"] and "Even at quality 1" in errors["huge.jpg"]
    assert (
        batch.files("out") == ["large.jpg", "small.jpg"]
        and (batch / "out/large.jpg").stat().st_size <= 12000
    )
    assert (batch / "out/small.jpg").read_bytes() == (batch / "in/small.jpg").read_bytes()


@pytest.mark.parametrize("subsampling, code", [("444", 0), ("422", 1), ("420", 2)])
def test_jpeg_options(batch, subsampling, code):
    write(batch / "a.jpg", PHOTO, subsampling=(code + 1) % 3)
    batch.run("--subsampling", subsampling, *["--progressive"] * (code > 0), "-o", "out", "a.jpg")
    result = Image.open(batch / "out/a.jpg")
    assert JpegImagePlugin.get_sampling(result) == code and ("progressive" in result.info) == (
        code > 0
    )


@pytest.mark.parametrize("kind", ["jpg", "png", "tif", "webp", "avif", "heic"])
@pytest.mark.parametrize("options", [["-r", "invert", "--strip"], []], ids=["stripped", "copied"])
def test_rights_are_written_as_they_are(batch, kind, options):
    Image.fromarray(PHOTO[:64, :64]).save(batch / "a.png")
    batch.run("--format", kind, "-o", "in", "a.png")
    batch.sh(f"cp in/a.{kind} in/bare.{kind}")
    set_tags(
        batch,
        f"in/a.{kind}",
        "-EXIF:Artist=Former owner",
        "-XMP:Creator=Former owner",
        "-ISO=200",
        "-XMP:Rating=3",
    )
    notes = batch.notes(
        *options, "--copyright", AWKWARD, "--artist", "李明", "-o", "out", "in", env={"LC_ALL": "C"}
    )
    for name, note in notes.items():
        tags = batch.tags(f"out/{name}")
        lacks_room = kind in ("avif", "heic") and name[0] == "b" and not options
        assert "encoded again" in note if lacks_room else note in ("", "lost its resolution")
        assert b"Former" not in (batch / f"out/{name}").read_bytes()
        assert tags["IFD0:Copyright"] == tags["XMP-dc:Rights"] == AWKWARD
        assert tags["IFD0:Artist"] == tags["XMP-dc:Creator"] == "李明"
        assert (tags.get("IPTC:By-line") == "李明") == (kind in ("jpg", "png", "tif"))
        assert (
            ("ExifIFD:ISO" in tags)
            == ("XMP-xmp:Rating" in tags)
            == (not options and name[0] == "a")
        )


def test_rights_in_a_jpeg_xl_that_is_copied(batch):
    write(batch / "a.png", PHOTO[:64, :64])
    batch.run("--format", "jxl", "--copyright", "Mine", "-o", "in", "a.png")
    assert batch.notes("--artist", "Zoë", "-o", "out", "in") == {"a.jxl": ""}
    tags = batch.tags("out/a.jxl")
    assert (tags["IFD0:Artist"], tags["XMP-dc:Creator"], tags["XMP-dc:Rights"]) == (
        "Zoë",
        "Zoë",
        "Mine",
    )


def test_an_old_caption_keeps_its_accents_and_a_bmp_is_named(batch):
    write(batch / "in/a.jpg", PHOTO)
    write(batch / "in/b.bmp", PHOTO)
    set_tags(batch, "in/a.jpg", "-IPTC:Caption-Abstract=café", "-Photoshop:URL=here")
    notes = batch.notes("--artist", "Zoë", "-o", "out", "in")
    tags = batch.tags("out/a.jpg")
    assert [tags[key] for key in ("IPTC:Caption-Abstract", "IPTC:By-line", "Photoshop:URL")] == [
        "café",
        "Zoë",
        "here",
    ]
    assert "cannot be written into BMP" in notes["b.bmp"] and not notes["a.jpg"]


def test_names_by_date(batch):
    said = {
        "a": ["-DateTimeOriginal=2026:01:31 14:05:09", "-SubSecTimeOriginal=5"],
        "b": ["-DateTimeOriginal=2026:01:31 14:05:09", "-SubSecTimeOriginal=25"],
        "c": ["-XMP:CreateDate=2025:12:31 23:59:59+09:00"],
        "d": ["-DateTimeOriginal#=../../../../../x", "-ModifyDate=2020:01:01 00:00:00"],
        "e": ["-DateTimeOriginal#=0000:00:00 00:00:00"],
    }
    for name, tags in said.items():
        write(batch / f"in/{name}.jpg", PHOTO[:9])
        set_tags(batch, f"in/{name}.jpg", *tags)
    errors = batch.errors("--name", "{date}/{time} {n}", "-o", "out", "in")
    assert "when it was taken" in errors["d.jpg"] and errors["e.jpg"] == errors["d.jpg"]
    assert batch.files("out") == [
        "2025-12-31/23-59-59 001.jpg",
        "2026-01-31/14-05-09 002.jpg",
        "2026-01-31/14-05-09 003.jpg",
    ]
    assert "numbered last: 2" in batch.run("--name", "{n}{stem}", "-o", "all", "in").stderr
    assert batch.files("all") == ["001c.jpg", "002b.jpg", "003a.jpg", "004d.jpg", "005e.jpg"]


def test_exclude(batch):
    for name in ("a.png", "b.JPG", "rejects/c.png", "x/d.png", "y/d.png"):
        write(batch / f"in/{name}", PHOTO[:9])
    batch.run(
        "-r",
        "invert",
        "-R",
        "--exclude=*.jpg",
        "--exclude=rejects",
        "--exclude=x/d*",
        "-o",
        "out",
        "in",
        "in/b.JPG",
    )
    assert batch.files("out") == ["a.png", "y/d.png"]


@pytest.mark.parametrize(
    "options, message",
    [
        ("--sizes=", "whole number"),
        ("--sizes=1,2,3,4,5,6,7,8,9", "at most 8"),
        ("--sizes=1,2 --name={stem}", "needs {size}"),
        ("--name={size}", "needs --sizes"),
        ("--subsampling=411", "444, 422, 420"),
        ("--artist=a\nb", "one line"),
        ("--copyright=\udce9", "UTF-8"),
        ("--quality=5 --quality=6", "given twice"),
        ("-j1 --jobs=2", "given twice"),
        ("--output=other", "given twice"),
    ],
)
def test_usage_errors(batch, options, message):
    assert (
        message
        in batch.run("-r", "invert", *options.split(" "), "-o", "out", "a.png", status=2).stderr
    )


@pytest.mark.parametrize(
    "position, corner", [("top-left", np.s_[:60, :200]), ("bottom-right", np.s_[-60:, -200:])]
)
def test_text_is_set_as_it_is(batch, position, corner):
    """Markup would make one bold letter of it, which is as high as it is wide."""
    write(batch / "in/a.png", np.full((600, 800, 3), 90, "uint8"))
    write(batch / "in/white.png", np.full((600, 800), 255, "uint8"))
    batch.run("-r", f"watermark text='<b>M</b> & é' position={position}", "-o", "out", "in")
    result = read(batch / "out/a.png").copy()
    assert result[corner].max() == 255 and read(batch / "out/white.png")[corner].min() < 200
    result[corner] = 90
    assert np.all(result == 90)


@pytest.mark.parametrize(
    "words, message",
    [("", "either file or text"), ("text=' '", "a font"), ("file=no.png", "no.png")],
)
def test_a_watermark_that_cannot_be_made(batch, words, message):
    assert message in batch.run("-r", f"watermark {words}", "-o", "out", "a.png", status=2).stderr


@pytest.mark.parametrize("logo", [None, "Adobe RGB"])
@pytest.mark.parametrize("name", ["Display P3", "ProPhoto", "tables"])
def test_a_logo_keeps_its_colour(batch, name, logo):
    """lcms2 is the judge."""
    colour = np.array([[[200, 90, 60]]], "u1")
    tag = {"icc_profile": profile(logo).bytes} if logo else {}
    write(batch / "logo.png", np.tile(colour, (9, 9, 1)), **tag)
    write(batch / "a.png", PHOTO[:50, :150], icc_profile=profile(name).bytes)
    batch.run("-r", "watermark file=logo.png size=1 margin=0", "-o", "out", "a.png")
    wanted = (profile(logo) if logo else srgb()).to_xyz(to_unit(colour))
    result = read(batch / "out/a.png")
    assert np.abs(profile(name).to_xyz(to_unit(result[:, 100:])) - wanted).max() < 0.004
    assert np.array_equal(result[:, :100], PHOTO[:50, :100])


def test_a_crop_turns_to_suit(batch):
    write(batch / "in/wide.png", PHOTO)
    write(batch / "in/tall.png", np.rot90(PHOTO))
    batch.run(
        "-r", f"crop aspect=5:4 turn=true watermark file={sample('logo.png')}", "-o", "out", "in"
    )
    assert [Image.open(batch / f"out/{name}.png").size for name in ("wide", "tall")] == [
        (375, 300),
        (300, 375),
    ]


def test_the_supplied_presets(batch):
    write(batch / "a.png", PHOTO[:150, 100:300])
    names = re.findall(r"^\| \*\*(.*?)\*\*", (SOURCE / "docs/delivering.md").read_text(), re.M)
    for name in names:
        batch.run("--preset", name, "-o", name, "a.png")
    assert len({(batch / f"{name}/a.png").read_bytes() for name in names}) == 6

"""Small files with what cameras, instruments and editors put into theirs.

The tests of the batch use them one by one, and the fuzzer starts from all of them.
"""

import base64
import struct
import subprocess
import sys

import numpy as np
import tifffile
from astropy.io import fits
from PIL import Image, ImageCms, PngImagePlugin

from heifs import CODED, assemble, box, encode_heif
from jpegs import encoded, with_segments

MAKERS = {}
TOWN = b"Nowhereton"


def maker(name):
    return lambda function: MAKERS.setdefault(name, function)


def make(name, folder):
    path = folder / name
    MAKERS[name](path)
    return path


def run(*argv):
    subprocess.run(argv, check=True, capture_output=True)


def exiftool(path, *assignments):
    run("exiftool", "-overwrite_original", *assignments, path)


def ramps(height=32, width=48):
    y, x = np.indices((height, width))
    return np.dstack([255 * x // width, 255 * y // height, 200 - x - y]).astype("uint8")


def star(dtype="uint16", gain=1):
    """A sky of 500 counts, with nine pixels of 3000."""
    counts = np.random.default_rng(0).normal(500, 5, (32, 48))
    counts[14:17, 20:23] = 3000
    return (counts * gain).astype(dtype)


# JPEG

THUMBNAIL = encoded(ramps(8, 12), "JPEG", optimize=True)


def photograph(path, *segments, **options):
    path.write_bytes(with_segments(encoded(ramps(), "JPEG", optimize=True, **options), *segments))


def directory(*entries, link=0):
    packed = b"".join(struct.pack("<HHII", *entry) for entry in entries)
    return struct.pack("<H", len(entries)) + packed + struct.pack("<I", link)


def exif_with_note(make, note):
    make = make.ljust(8, b"\0")
    first = directory((0x10F, 2, len(make), 38), (0x8769, 4, 1, 46))
    return b"Exif\0\0II*\0\x08\0\0\0" + first + make + directory((0x927C, 7, len(note), 64)) + note


def xmp_packet(body):
    return (
        "<x:xmpmeta xmlns:x='adobe:ns:meta/'>"
        "<rdf:RDF xmlns:rdf='http://www.w3.org/1999/02/22-rdf-syntax-ns#'>"
        f"<rdf:Description rdf:about=''>{body}</rdf:Description></rdf:RDF></x:xmpmeta>"
    ).encode()


def xmp_segment(body):
    return 0xE1, b"http://ns.adobe.com/xap/1.0/\0" + xmp_packet(body)


def photoshop_resource(number, data):
    return struct.pack(">4sHHI", b"8BIM", number, 0, len(data)) + data + bytes(len(data) & 1)


@maker("photoshop-thumbnail.jpg")
def _(path):
    header = struct.pack(">IIIIIIHH", 1, 12, 8, 36, 288, len(THUMBNAIL), 24, 1)
    iptc = photoshop_resource(0x404, b"\x1c\x02\x5a\0\x0a" + TOWN + b"\x1c\x02\x05\0\x03Ode")
    photograph(
        path, (0xED, b"Photoshop 3.0\0" + iptc + photoshop_resource(0x40C, header + THUMBNAIL))
    )


@maker("note-preview.jpg")
def _(path):
    note = b"OLYMP\0\1\0" + directory((0x100, 7, len(THUMBNAIL), 90)) + THUMBNAIL
    photograph(path, (0xE1, exif_with_note(b"OLYMPUS", note)))


@maker("exif-ends-as-a-jpeg.jpg")
def _(path):
    photograph(path, (0xE1, exif_with_note(b"Canon", directory((1, 3, 1, 7))) + b"\xff\xff\xd8"))
    data = path.read_bytes()
    path.write_bytes(data[: data.index(b"\xff\xe0\0\x10JFIF")] + data[data.index(b"\xff\xdb") :])


@maker("exif-thumbnail.jpg")
def _(path):
    photograph(path)
    (small := path.with_suffix(".small")).write_bytes(THUMBNAIL)
    exiftool(path, f"-ThumbnailImage<={small}", "-GPSLatitude=12.5", "-SubjectArea=30 10 8 6")
    small.unlink()


@maker("xmp-thumbnail.jpg")
def _(path):
    picture = base64.b64encode(THUMBNAIL).decode()
    photograph(path, xmp_segment(f"<g:Data xmlns:g='urn:example:image'>{picture}</g:Data>"))


@maker("jfif-thumbnail.jpg")
def _(path):
    photograph(path, (0xE0, b"JFXX\0\x10" + THUMBNAIL))


@maker("unknown-segment.jpg")
def _(path):
    photograph(path, (0xE7, b"ACME\0" + struct.pack("<dd", 12.5, 45.25) + THUMBNAIL))


@maker("trailer.jpg")
def _(path):
    path.write_bytes(encoded(ramps(), "JPEG") + b"maker's index" + THUMBNAIL)


@maker("two-pictures.jpg")
def _(path):
    path.write_bytes(
        encoded(ramps(), "MPO", save_all=True, append_images=[Image.new("RGB", (8, 8))])
    )


@maker("two-indexes.jpg")
def _(path):
    MAKERS["two-pictures.jpg"](path)
    path.write_bytes(
        with_segments(path.read_bytes(), (0xE2, b"MPF\0II*\0\x08\0\0\0" + directory()))
    )


@maker("no-end.jpg")
def _(path):
    path.write_bytes(encoded(ramps(), "JPEG")[:-2] + bytes(range(64)))


@maker("specimen.jpg")
def _(path):
    terms = "xmlns:t='http://rs.tdwg.org/dwc/terms/'"
    photograph(path, xmp_segment(f"<t:locality {terms}><![CDATA[{TOWN.decode()}]]></t:locality>"))


@maker("face.jpg")
def _(path):
    photograph(
        path,
        progressive=True,
        icc_profile=ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes(),
    )
    area = "Area={X=0.75,Y=0.25,W=0.125,H=0.25,Unit=normalized}"
    regions = f"{{AppliedToDimensions={{W=48,H=32,Unit=pixel}},RegionList=[{{{area},Type=Face}}]}}"
    exiftool(path, "-Orientation#=6", f"-RegionInfo={regions}", f"-XMP:City={TOWN.decode()}")


# PNG, GIF and WebP


def frames(count=4):
    """A square that moves over a still, grainy ground."""
    ground = ramps() // 2 + np.random.default_rng(0).integers(0, 3, (32, 48, 1), "uint8") * 16
    ground = Image.fromarray(ground).quantize(100)
    pictures = [ground.copy() for _ in range(count)]
    for n, picture in enumerate(pictures):
        picture.paste(0, (3 * n, 2, 3 * n + 6, 8))
    return pictures


@maker("moving.gif")
@maker("moving.png")
@maker("moving.webp")
def _(path):
    first, *rest = (f if path.suffix == ".gif" else f.convert("RGB") for f in frames())
    first.save(
        path, save_all=True, append_images=rest, duration=[40, 80, 120, 160], loop=3, lossless=True
    )


@maker("tagged.png")
@maker("tagged.webp")
@maker("tagged.tif")
def _(path):
    Image.fromarray(ramps(8, 12)).save(path, dpi=(300, 300))
    exiftool(path, "-GPSLatitude=12.5", f"-XMP:City={TOWN.decode()}", "-Artist=Someone")


@maker("linear.png")
def _(path):
    (chunks := PngImagePlugin.PngInfo()).add(b"gAMA", struct.pack(">I", 100_000))
    chunks.add_text("Comment", "one " * 20, zip=True)
    chunks.add_itxt("Title", "zwölf", "de", "Titel")
    Image.fromarray(np.indices((16, 16))[1].astype("uint8") % 2 * 255).save(path, pnginfo=chunks)


@maker("magick.png")
def _(path):
    run(
        "convert",
        make("exif-thumbnail.jpg", path.parent),
        "-resize",
        "25%",
        "-interlace",
        "PNG",
        f"PNG48:{path}",
    )


@maker("classes.png")
@maker("classes.tif")
def _(path):
    classes = Image.fromarray(np.random.default_rng(0).integers(0, 12, (32, 48), "uint8"), "P")
    classes.putpalette([255, 0, 0, 0, 0, 255] * 6)
    classes.save(path)


# TIFF and FITS


@maker("shaped.tif")
def _(path):
    tifffile.imwrite(path, ramps(), compression="zlib", tile=(16, 16), bigtiff=True)


@maker("imagej.tif")
def _(path):
    stack = np.stack([star(), np.minimum(star(), 510)])
    tifffile.imwrite(
        path, stack, imagej=True, resolution=(4, 4), metadata={"axes": "ZYX", "unit": "um"}
    )


@maker("composite.tif")
def _(path):
    entries = {
        "Ranges": (0.0, 3000.0, 0.0, 600.0),
        "Labels": ["DAPI", "GFP"],
        "ROI": b"Iout" + bytes(60),
    }
    tifffile.imwrite(path, np.stack([star()] * 2), imagej=True, metadata={"axes": "CYX", **entries})


@maker("cells.ome.tif")
def _(path):
    facts = {"axes": "CYX", "PhysicalSizeX": 0.25, "PhysicalSizeY": 0.25}
    tifffile.imwrite(path, np.stack([star()] * 2), compression="zlib", metadata=facts)


@maker("heights.tif")
def _(path):
    """Pixels of 10 m, with no data in the left third."""
    heights = np.where(np.indices((32, 48))[1] < 15, -32768, 700).astype("float32")
    scale, tie = (33550, 12, 3, (10, 10, 0)), (33922, 12, 6, (0, 0, 0, 3e5, 5e6, 0))
    keys = (34735, 3, 8, (1, 1, 0, 1, 3072, 0, 1, 32632))
    items = '<Item name="STATISTICS_MEAN" sample="0">700</Item><Item name="UNITS">m</Item>'
    tags = [
        scale,
        tie,
        keys,
        (42112, "s", 0, f"<GDALMetadata>{items}</GDALMetadata>"),
        (42113, "s", 0, "-32768"),
    ]
    tifffile.imwrite(path, heights, compression="zlib", metadata=None, extratags=tags)


@maker("bands.tif")
def _(path):
    bands = np.stack([star(gain=gain)[8:24, 12:28] for gain in range(1, 6)], -1)
    tifffile.imwrite(path, bands, photometric="minisblack", planarconfig="contig", byteorder=">")


@maker("fax.tif")
def _(path):
    Image.fromarray(ramps()[..., 2] % 8 > 3).save(path, compression="group4")


@maker("sky.fits")
def _(path):
    cards = {"CTYPE1": "RA---TAN", "CTYPE2": "DEC--TAN", "CRPIX1": 20.0, "CRPIX2": 12.0}
    cards |= {"CRVAL1": 83.0, "CRVAL2": -5.0, "SITELAT": 12.5, "MAGZERO": 25.0}
    cards |= {"CD1_1": -2e-4, "CD1_2": 1e-4, "CD2_1": 1e-4, "CD2_2": 2e-4}
    fits.writeto(path, star("int16"), fits.Header(cards))


@maker("flags.fits")
def _(path):
    flags = fits.ImageHDU((star()[10:20, 16:26] > 2000).astype("int16") * 1024, name="DQ")
    science = fits.ImageHDU(star("float32")[10:20, 16:26], name="SCI")
    fits.HDUList([fits.PrimaryHDU(), science, flags]).writeto(path)


@maker("packed.fits")
def _(path):
    fits.HDUList([fits.PrimaryHDU(), fits.CompImageHDU(star("int32"))]).writeto(path)


# HEIF

TILE = ramps(64, 64)


def exif_item(note):
    return b"Exif", struct.pack(">I", 6) + exif_with_note(b"Apple", note), 1, []


@maker("phone.heic")
def _(path):
    """A gain map that belongs to two items, as in the files of iOS 18."""
    items = [(b"hvc1", None, 0, CODED), (b"hvc1", None, 1, [*CODED, 0x83])]
    items += [(b"tmap", bytes(62), 0, [2]), exif_item(b"Apple iOS\0")]
    kind = box(b"auxC", bytes(4), b"urn:com:apple:photo:2020:aux:hdrgainmap\0")
    assemble(
        path, TILE, items, [(b"auxl", 2, 1, 3), (b"dimg", 3, 1, 2), (b"cdsc", 4, 1, 3)], [kind]
    )


@maker("tiles.heic")
def _(path):
    grid = b"grid", struct.pack(">xxBBHH", 1, 0, 64, 128), 0, [3]
    size = box(b"ispe", struct.pack(">4xII", 64, 128))
    assemble(path, TILE, [grid] + [(b"hvc1", None, 0, CODED)] * 2, [(b"dimg", 1, 2, 3)], [size])


@maker("long-exif.heic")
def _(path):
    assemble(path, TILE, [(b"hvc1", None, 0, CODED), exif_item(b"n" * 66000)], [(b"cdsc", 2, 1)])


@maker("two-lists.avif")
def _(path):
    alpha = box(b"auxC", bytes(4), b"urn:mpeg:mpegB:cicp:systems:auxiliary:alpha\0")
    items = [(b"av01", None, 0, CODED), (b"av01", None, 1, [*CODED, 3])]
    assemble(path, TILE, items, [(b"auxl", 2, 1)], [alpha], one_list=False)


@maker("turned.avif")
def _(path):
    encode_heif(
        path, np.dstack([ramps(), ramps()[..., 0]]), "--depth", "10", "--irot", "1", "--imir", "0"
    )


@maker("moving.avif")
def _(path):
    stills = [path.with_suffix(f".{n}.png") for n in range(4)]
    for still, frame in zip(stills, frames()):
        frame.convert("RGB").save(still)
    run("avifenc", "--speed", "10", "--min", "0", "--max", "2", "--fps", "8", *stills, path)
    for still in stills:
        still.unlink()


# Others


@maker("small.ppm")
@maker("small.pam")
@maker("small.pfm")
@maker("small.hdr")
@maker("small.bmp")
@maker("small.pcx")
def _(path):
    Image.fromarray(ramps(8, 12)).save(plain := path.with_suffix(".plain.png"))
    run("convert", plain, path)
    plain.unlink()


@maker("small.exr")
def _(path):
    write = "import cv2, sys; assert cv2.imwrite(sys.argv[2], cv2.imread(sys.argv[1], -1))"
    run(
        "env",
        "OPENCV_IO_ENABLE_OPENEXR=1",
        sys.executable,
        "-c",
        write,
        make("small.pfm", path.parent),
        path,
    )


@maker("text.pgm")
def _(path):
    path.write_text("P2\n# a comment\n3 2\n1000\n0 1 2\n998 999 1000\n")


@maker("small.jxl")
def _(path):
    run("cjxl", "--distance=0", "--effort=1", make("tagged.png", path.parent), path)

"""Makes HEIC and AVIF files, also with items that no encoder writes."""

import struct
import subprocess

import numpy as np
from PIL import Image

# The properties of a coded picture: its codec's settings, which are essential, and its size.
CODED = [0x81, 2]


def box(kind, *parts):
    return struct.pack(">I4s", 8 + sum(map(len, parts)), kind) + b"".join(parts)


def box_in(data, kind):
    at = data.index(kind) - 4
    return data[at : at + int.from_bytes(data[at : at + 4], "big")]


def encode_heif(path, pixels, *options):
    Image.fromarray(pixels).save(plain := path.with_suffix(".plain.png"))
    if path.suffix == ".avif":
        command = ["avifenc", "--speed", "10", "--min", "0", "--max", "2", *options, plain, path]
    else:
        command = ["heif-enc", "-q", "90", *options, "-o", path, plain]
    subprocess.run(command, check=True, capture_output=True)
    plain.unlink()
    return path.read_bytes()


def assemble(path, pixels, items, references=(), extra=(), one_list=True):
    """Each item is a type, its data (None for `pixels`, coded), whether it is hidden,
    and its properties: 1 and 2 are the picture's, and `extra` follow."""
    avif = path.suffix == ".avif"
    coded = encode_heif(path, pixels, *(("--yuv", "400") if avif else ()))
    flags = bytes(4)
    properties = [box_in(coded, b"av1C" if avif else b"hvcC"), box_in(coded, b"ispe"), *extra]
    payloads = [box_in(coded, b"mdat")[8:] if item[1] is None else item[1] for item in items]
    count = struct.pack(">H", len(items))
    infos, lists = [], []
    for n, (kind, _, hidden, own) in enumerate(items, 1):
        infos.append(box(b"infe", struct.pack(">BxxBHH4sx", 2, hidden, n, 0, kind)))
        lists.append(struct.pack(">HB", n, len(own)) + bytes(own))
    groups = [lists] if one_list else [[entry] for entry in lists]
    lists = [box(b"ipma", flags, struct.pack(">I", len(group)), *group) for group in groups]
    links = [box(k, struct.pack(f">{2 + len(to)}H", n, len(to), *to)) for k, n, *to in references]
    brand = b"avif" if avif else b"heic"
    start = box(b"ftyp", brand, flags, brand, b"mif1") + box(b"mdat", *payloads)
    ends = np.cumsum([len(payload) for payload in payloads]) + start.index(b"mdat") + 4
    places = [
        struct.pack(">HHHII", n, 0, 1, end - len(payload), len(payload))
        for n, (end, payload) in enumerate(zip(ends, payloads), 1)
    ]
    meta = [
        box(b"hdlr", bytes(8), b"pict", bytes(13)),
        box(b"pitm", flags, b"\0\1"),
        box(b"iloc", flags, b"\x44\0", count, *places),
        box(b"iinf", flags, count, *infos),
        box(b"iref", flags, *links),
        box(b"iprp", box(b"ipco", *properties), *lists),
    ]
    path.write_bytes(start + box(b"meta", flags, *meta))

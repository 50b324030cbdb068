"""Writes a DNG as the specification has it, from a photograph and a made-up camera."""

import numpy as np
import tifffile

from layer import decode
from pictures import to_unit

TO_XYZ = np.array([[0.4124, 0.3576, 0.1805], [0.2126, 0.7152, 0.0722], [0.0193, 0.1192, 0.9505]])
# From linear sRGB to the sensor, which sees less red and blue than green.
TO_CAMERA = np.array([[0.6, 0.35, 0.05], [0.1, 0.75, 0.15], [0.03, 0.27, 0.7]]) * [
    [0.5],
    [1],
    [0.65],
]
BLACK, WHITE = 512, 16383


def fractions(numbers):
    return [part for number in np.ravel(numbers) for part in (round(number * 10000), 10000)]


def write_dng(path, pixels, orientation=1, stops=0, tile=None):
    """White is `stops` and one more below the sensor's limit, and the file says so."""
    seen = decode(to_unit(pixels)) @ TO_CAMERA.T / 2 ** (1 + stops)
    y, x = np.indices(seen.shape[:2])
    counts = np.rint(BLACK + seen[y, x, y % 2 + x % 2] * (WHITE - BLACK)).astype("uint16")
    tags = [
        (271, "s", 0, "Maker"),
        (272, "s", 0, "Camera"),
        (274, "H", 1, orientation),
        (33421, "H", 2, (2, 2)),
        (33422, "B", 4, (0, 1, 1, 2)),
        (50706, "B", 4, (1, 4, 0, 0)),
        (50708, "s", 0, "Maker Camera"),
        (50714, "H", 1, BLACK),
        (50717, "H", 1, WHITE),
        (50721, "2i", 9, fractions(TO_CAMERA @ np.linalg.inv(TO_XYZ))),
        (50728, "2I", 3, fractions(TO_CAMERA.sum(1))),
        (50730, "2i", 1, fractions(stops)),
        (50778, "H", 1, 21),
    ]
    tifffile.imwrite(
        path,
        counts,
        photometric="cfa",
        subfiletype=0,
        metadata=None,
        rowsperstrip=len(counts),
        tile=tile,
        extratags=tags,
    )
    return path

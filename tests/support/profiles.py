"""ICC profiles that lcms2 makes, and what lcms2 says that their numbers mean."""

import ctypes
import ctypes.util
import functools

import numpy as np

D65, D50 = (0.3127, 0.3290), (0.3457, 0.3585)
P3 = [(0.680, 0.320), (0.265, 0.690), (0.150, 0.060)]
SRGB_PRIMARIES = [(0.64, 0.33), (0.30, 0.60), (0.15, 0.06)]
SRGB_CURVE = 2.4, 1 / 1.055, 0.055 / 1.055, 1 / 12.92, 0.04045
RAMP = np.linspace(0, 1, 1024)
# The white point, the primaries, and for each colour a gamma, sRGB's five constants, or a table.
SPACES = {
    "Adobe RGB": (D65, [(0.64, 0.33), (0.21, 0.71), (0.15, 0.06)], [563 / 256] * 3),
    "ProPhoto": (D50, [(0.7347, 0.2653), (0.1596, 0.8404), (0.0366, 0.0001)], [1.8] * 3),
    "Display P3": (D65, P3, [SRGB_CURVE] * 3),
    "linear": (D65, [(0.708, 0.292), (0.170, 0.797), (0.131, 0.046)], [1.0] * 3),
    "tables": (
        D65,
        P3,
        [toe * RAMP + (1 - toe) * RAMP**power for toe, power in ((0.3, 3), (0.2, 2), (0.4, 4))],
    ),
}
RGB_DOUBLE, XYZ_DOUBLE, RELATIVE, UNOPTIMISED = 0x440018, 0x490018, 1, 0x100


def call(name, *args, returns=ctypes.c_void_p):
    function = getattr(ctypes.CDLL(ctypes.util.find_library("lcms2") or "liblcms2.so.2"), name)
    function.restype = returns
    result = function(*args)
    return ctypes.c_void_p(result) if returns is ctypes.c_void_p else result


def doubles(*numbers):
    return (ctypes.c_double * len(numbers))(*numbers)


def make_curve(curve):
    if isinstance(curve, float):
        return call("cmsBuildGamma", None, ctypes.c_double(curve))
    if isinstance(curve, tuple):
        return call("cmsBuildParametricToneCurve", None, 4, doubles(*curve))
    table = np.rint(curve * 65535).astype("uint16")
    return call("cmsBuildTabulatedToneCurve16", None, table.size, table.ctypes)


class Profile:
    def __init__(self, white, primaries, curves):
        made = call(
            "cmsCreateRGBProfile",
            doubles(*white, 1),
            doubles(*(n for xy in primaries for n in (*xy, 1))),
            (ctypes.c_void_p * 3)(*map(make_curve, curves)),
        )
        size = ctypes.c_uint32()
        call("cmsSaveProfileToMem", made, None, ctypes.byref(size), returns=ctypes.c_int)
        memory = ctypes.create_string_buffer(size.value)
        assert call("cmsSaveProfileToMem", made, memory, ctypes.byref(size), returns=ctypes.c_int)
        self.bytes = memory.raw
        # Opened again, so that its numbers are rounded as a file holds them.
        stored = call("cmsOpenProfileFromMem", self.bytes, len(self.bytes))
        xyz = call("cmsCreateXYZProfile")
        self._forth = call(
            "cmsCreateTransform", stored, RGB_DOUBLE, xyz, XYZ_DOUBLE, RELATIVE, UNOPTIMISED
        )
        self._primaries = self.to_xyz(np.eye(3))
        self._ramp = np.linspace(0, 1, 65536)
        self._light = self.decode(self._ramp[:, None].repeat(3, 1))

    def to_xyz(self, values):
        values = np.ascontiguousarray(values, np.float64)
        result = np.empty_like(values)
        call(
            "cmsDoTransform",
            self._forth,
            values.ctypes,
            result.ctypes,
            values.size // 3,
            returns=None,
        )
        return result

    def luminance(self, values):
        return self.to_xyz(values)[..., 1:2] / self._primaries[:, 1].sum()

    def decode(self, values):
        """Linear light, in the profile's own primaries."""
        return self.to_xyz(values) @ np.linalg.inv(self._primaries)

    def encode(self, light):
        return np.stack(
            [np.interp(light[..., c], self._light[:, c], self._ramp) for c in range(3)], -1
        )


@functools.cache
def profile(name):
    return Profile(*SPACES[name])


def srgb():
    return Profile(D65, SRGB_PRIMARIES, [SRGB_CURVE] * 3)

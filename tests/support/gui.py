"""Real GIMP on a virtual screen, driven with the keyboard and the mouse as a user drives it.

There is no window manager, so windows have no frames and get the focus only from Window.focus().
"""

import contextlib
import os
import re
import struct
import subprocess
from pathlib import Path

import numpy as np
from PIL import Image, ImageCms

from harness import GIMP3, Gimp, wait_until

WIDTH, HEIGHT = 1400, 1000
AWAY = ("mousemove", WIDTH - 1, HEIGHT - 1)  # where the pointer raises no tooltip

# Without GIMP's own plug-ins it starts sooner. GIMP 3 opens its Welcome window, whatever the
# setting says, unless the profile is from a version as new as itself.
GIMPRC = """(plug-in-path "${gimp_dir}/plug-ins")
(image-title-format "Image %p ")
(check-updates no)
(default-view (show-layer-boundary no) (show-canvas-boundary no))
""" + (
    '(show-welcome-dialog no)\n(config-version "3.99.0")\n' if GIMP3 else "(show-tooltips no)\n"
)


class Screen:
    """An X server of our own."""

    def __init__(self, folder):
        self.folder = Path(folder)
        self.server = subprocess.Popen(
            [
                "Xvfb",
                "-displayfd",
                "1",
                "-nolisten",
                "tcp",
                "-noreset",
                "-nocursor",
                "-fbdir",
                folder,
                "-screen",
                "0",
                f"{WIDTH}x{HEIGHT}x24",
            ],
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
        )
        self.name = f":{int(self.server.stdout.readline())}"
        self.xdotool(*AWAY)

    def close(self):
        self.server.terminate()
        self.server.communicate()

    def xdotool(self, *args, check=True):
        env = {**os.environ, "DISPLAY": self.name, "LC_ALL": "C.UTF-8"}
        return subprocess.run(
            ["xdotool", *map(str, args)],
            env=env,
            check=check,
            timeout=60,
            capture_output=True,
            text=True,
        ).stdout

    def visible(self, *criteria):
        """The ids of the windows on the screen that xdotool's criteria match."""
        return self.xdotool(
            "search", "--onlyvisible", "--maxdepth", 1, *criteria, check=False
        ).split()

    def find(self, title):
        """The windows that have this title, or that a compiled pattern matches."""
        pattern = getattr(title, "pattern", None) or f"^{re.escape(title)}$".replace("\\ ", " ")
        return [Window(self, number) for number in self.visible("--name", pattern)]

    def window(self, title):
        """Waits for a window, and gives it the focus."""
        return wait_until(lambda: self.find(title))[0].focus()

    def pixels(self):
        """The whole screen, as height x width x RGB."""
        dump = (self.folder / "Xvfb_screen0").read_bytes()
        header = struct.unpack(">25I", dump[:100])
        start = header[0] + 12 * header[19]
        return np.frombuffer(dump, np.uint8, offset=start).reshape(HEIGHT, WIDTH, 4)[..., 2::-1]


class Window:
    """Positions are counted from its top left corner, or from the far edges if negative."""

    def __init__(self, screen, number):
        self.screen, self.id = screen, number

    def focus(self):
        self.screen.xdotool("windowraise", self.id, "windowfocus", "--sync", self.id)
        return self

    def geometry(self):
        """x, y, width and height."""
        values = dict(
            line.split("=")
            for line in self.screen.xdotool("getwindowgeometry", "--shell", self.id).split()
        )
        return [int(values[key]) for key in ("X", "Y", "WIDTH", "HEIGHT")]

    def keys(self, *keys):
        words = []
        for key in keys:
            # A button of GTK 3 acts a quarter of a second after its mnemonic.
            words += ["key", key, *(["sleep", 0.5] if GIMP3 and key.startswith("alt+") else [])]
        self.screen.xdotool(*words)
        return self

    def settle(self):
        """Waits until its program rests. Tab goes by the controls' places, which GTK works out
        only when it has no keys left to deal with."""
        stat = Path(f"/proc/{int(self.screen.xdotool('getwindowpid', self.id))}/stat")
        states = []
        wait_until(
            lambda: states.append(stat.read_text().rsplit(") ")[-1][0]) or states[-5:] == ["S"] * 5
        )
        return self

    def type(self, text):
        # xdotool gives any other letter a key for a moment only, which a busy program misses.
        for plain, other in re.findall(r"([\0-\x7f]+)|(.)", text):
            if plain:
                self.screen.xdotool("type", "--", plain.replace("\n", "\r"))  # Return, not Linefeed
            else:
                self.keys("ctrl+shift+u", *f"{ord(other):x}", "space")
        return self

    def _move(self, x, y):
        left, top, width, height = self.geometry()
        return "mousemove", left + (x if x >= 0 else width + x), top + (y if y >= 0 else height + y)

    def click(self, x, y, button=1):
        self.screen.xdotool(*self._move(x, y), "click", button, *AWAY)
        return self

    def drag(self, start, end):
        self.screen.xdotool(
            *self._move(*start), "mousedown", 1, *self._move(*end), "mouseup", 1, *AWAY
        )
        return self

    def is_open(self):
        return self.id in self.screen.visible("--class", "")

    def close_with(self, *keys):
        self.keys(*keys)
        wait_until(lambda: not self.is_open())

    def pixels(self):
        x, y, width, height = self.geometry()
        return self.screen.pixels()[y : y + height, x : x + width]

    def screenshot(self, path):
        Image.fromarray(self.pixels()).save(path)


class GuiGimp(Gimp):
    """A Gimp with its windows on a Screen of its own. Its messages go to log()."""

    def __init__(self, folder, env=None, gimprc="", **options):
        self.screen = Screen(folder)
        env = {
            "DISPLAY": self.screen.name,
            "NO_AT_BRIDGE": 1,
            "GTK_MODULES": None,
            "GTK_IM_MODULE": "gtk-im-context-simple",
            "GIO_USE_VFS": "local",
            "GSETTINGS_BACKEND": "memory",
            "DBUS_SESSION_BUS_ADDRESS": "disabled:",
            "HOME": folder,
            **(env or {}),
        }
        try:
            super().__init__(
                folder,
                env,
                gimprc=GIMPRC + gimprc,
                command=("gimp", "-n", "-s", "-d", "-f", "-c"),
                **options,
            )
        except BaseException:
            self.screen.close()
            raise

    def __exit__(self, *failure):
        try:
            super().__exit__(*failure)
        finally:
            self.screen.close()

    def criticals(self):
        """Those of the log, but for what GIMP 3.2 itself says about Xvfb's input devices."""
        lines = [line for line in self.log().splitlines() if "CRITICAL" in line]
        return [line for line in lines if not re.match(r"\(?gimp:.*_IS_DEVICE", line)]

    def show(self, layer):
        """Opens a display on the layer's image, which the menus then act on, and returns its id."""
        display = self.call("gimp-display-new", layer.image)
        self.image_window(layer)
        return display

    def image_window(self, layer):
        return self.screen.window(re.compile(f"^Image {layer.image} "))

    def wait_for_plug_in(self):
        """Waits until no call of ours is running, as one from the menu may be."""

        def running():
            for stat in Path("/proc").glob("[0-9]*/stat"):
                with contextlib.suppress(OSError):
                    if re.match(rf"\d+ \(gimp-cuda\) . {self.process.pid} ", stat.read_text()):
                        return True
            return False

        wait_until(lambda: not running())


def swap_red_and_blue(layer, folder):
    """On the screen only, by giving the image a profile."""
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    file = folder / "bgr.icc"
    file.write_bytes(
        re.sub(b"[rb]XYZ", lambda tag: b"bXYZ" if tag[0] == b"rXYZ" else b"rXYZ", srgb)
    )
    layer.gimp.call(
        "gimp-image-set-color-profile-from-file", layer.image, file if GIMP3 else file.as_uri()
    )


def locate(screen, picture):
    """Where the screen shows an RGB or RGBA picture on a 0..255 scale, to 1 level; or None."""
    height, width, channels = picture.shape
    alpha = picture[..., 3:] / 255 if channels == 4 else 1
    # Under each pixel lies a light check or a dark one.
    over_checks = np.stack([picture[..., :3] * alpha + check * (1 - alpha) for check in (102, 153)])
    bound = np.broadcast_to(np.where(alpha < 1, 2, 1), (height, width, 1))[..., 0]

    def matches(seen, y, x):
        return np.abs(seen - over_checks[:, None, y, x]).max(-1).min(0) <= bound[y, x]

    ys, xs = (
        axis.ravel()
        for axis in np.mgrid[: screen.shape[0] - height + 1, : screen.shape[1] - width + 1]
    )
    for y, x in np.random.default_rng(0).integers((height, width), size=(30, 2)):
        likely = matches(screen[ys + y, xs + x], y, x)
        ys, xs = ys[likely], xs[likely]
    for y, x in zip(ys, xs):
        if matches(screen[None, y : y + height, x : x + width], slice(None), slice(None)).all():
            return int(x), int(y)
    return None


def wait_to_see(window, picture):
    """Waits until the window shows the picture, and returns the x and y of its corner."""
    return wait_until(lambda: locate(window.pixels(), picture))

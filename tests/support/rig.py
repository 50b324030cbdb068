"""A GIMP whose settings, stand-in card and faults a test can change between calls."""

import hashlib
import os
import re
import signal
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import pytest

from harness import NO_VARIABLES, STANDIN, Gimp, PdbError, wait_until, write_controls

NOTICE = "gimp-cuda is using the CPU: "
# A narrow layer of this height makes four bands: three in flight at once, and a slot used again.
OVERLAPPED_ROWS = 18500


class Rig(Gimp):
    """Its settings come from settings.ini, which each call reads anew."""

    def __init__(self, folder, env=None, worker=STANDIN, **options):
        self.control, self.card_log = Path(folder) / "control", Path(folder) / "card-log"
        self.worker_file = Path(folder) / "profile/plug-ins/gimp-cuda/gimp-cuda-worker"
        super().__init__(
            folder,
            {**NO_VARIABLES, "GC_STANDIN_CONTROL": self.control, **(env or {})},
            worker,
            **options,
        )
        self.card()

    def card(self, **controls):
        """The next worker finds this card: see standin/standin.h."""
        self.signal_workers(signal.SIGKILL)
        wait_until(lambda: not self.workers())
        write_controls(self.control, log=self.card_log, **controls)
        self.control.with_suffix(".count").unlink(missing_ok=True)
        self.card_log.write_text("")

    def logged(self, kind):
        return re.findall(f"^{kind}: (.*)", self.card_log.read_text(), re.MULTILINE)

    def notices(self):
        return re.findall(f"{NOTICE}(.*)", self.log())

    def signal_workers(self, number):
        for pid in self.workers():
            with suppress(ProcessLookupError):
                os.kill(pid, number)

    def address(self):
        """The abstract socket of this GIMP's own worker."""
        namespace = os.stat("/proc/self/ns/pid").st_ino
        folder = self.worker_file.parent.stat().st_ino
        cards = hashlib.md5(self.env.get("CUDA_VISIBLE_DEVICES", "all").encode()).hexdigest()
        return f"\0gimp-cuda/{os.geteuid()}/{namespace}/{self.process.pid}/{folder}/{cards}"

    def has_socket(self):
        return f"@{self.address()[1:]}\n" in Path("/proc/net/unix").read_text(errors="replace")

    def in_least_memory(self, work, **settings):
        """The result of work() under the smallest budget that it accepts."""
        budget = 1
        while True:
            self.settings(budget=budget, **settings)
            try:
                return work()
            except PdbError as error:
                needed = re.search(r"needs (\d+) MB of working memory", str(error))
                if not needed or int(needed[1]) <= budget:
                    raise
                budget = int(needed[1])

    @contextmanager
    def refusing(self, pixels, words):
        """Gives a layer, on which a call must fail with these words and change nothing."""
        with self.new_layer(pixels) as layer:
            with pytest.raises(PdbError, match=words):
                yield layer
            assert np.array_equal(layer.get(), pixels)

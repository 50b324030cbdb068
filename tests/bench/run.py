"""The benchmark: `make bench`. It checks each result before it times it, and prints the median
milliseconds with their spread. A ratio is our time over the peer's."""

import argparse
import json
import os
import sys
import tempfile
from pathlib import Path

sys.path.insert(1, str(Path(__file__).resolve().parents[1] / "support"))

import batch  # noqa: E402
import calls  # noqa: E402
import cancel  # noqa: E402
import delivery  # noqa: E402
import denoising  # noqa: E402
import forwarding  # noqa: E402
import in_core  # noqa: E402
import kernels  # noqa: E402
import latency  # noqa: E402
import neural  # noqa: E402
import object_steps  # noqa: E402
import steps  # noqa: E402
import upscaling  # noqa: E402
from cases import picture  # noqa: E402
from harness import BUILD, GIMP3, Gimp, make_profile  # noqa: E402

PARTS = [
    "cold",
    "kernels",
    "networks",
    "calls",
    "operations",
    "latency",
    "cancel",
    "batch",
    "delivery",
    "steps",
    "denoising",
    "upscaling",
    "objects",
]
if GIMP3:  # the others drive GIMP 2.10
    PARTS = ["forwarding", "kernels", "networks", "latency", "batch", "delivery"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)} (default: all)")
    parser.add_argument("--json", type=Path, default="bench.json", help="where the figures go")
    parser.add_argument("--no-stock", action="store_true", help="leave out GIMP's own filters")
    parser.add_argument(
        "--only",
        default="",
        help="a pattern for the rows of calls, kernels, steps, batch and objects",
    )
    parser.add_argument("--files", type=int, default=256, help="how many files a batch has")
    options = parser.parse_args()
    if set(options.parts) - set(PARTS):
        parser.error(f"the parts are {', '.join(PARTS)}")

    with (
        tempfile.TemporaryDirectory() as name,
        Gimp(Path(name) / "cpu", {"GIMP_CUDA_BACKEND": "cpu"}) as cpu,
    ):
        folder = Path(name)
        with Gimp(folder / "probe") as gimp:
            info = gimp.info()
        on_gpu = info["backend"] == "cuda"
        results = {"device": info["device"], "cores": len(os.sched_getaffinity(0))}
        print(f"{results['device']}; {results['cores']} cores", flush=True)

        def cancelled():
            with Gimp(folder / "cancel") as gimp:
                return list(cancel.run(gimp))

        def with_the_command(run, *arguments):
            profile = tempfile.mkdtemp(dir=folder)
            os.environ.update(make_profile(profile), PATH=f"{BUILD}:{os.environ['PATH']}")
            return run(picture(), options.files, *arguments)

        with_peers = not options.no_stock
        runs = {
            "cold": lambda: calls.cold(folder),
            "calls": lambda: calls.warm(folder, cpu, on_gpu, with_peers, options.only),
            "operations": lambda: in_core.run(folder, cpu, with_peers),
            "forwarding": lambda: forwarding.run(folder),
            "kernels": lambda: kernels.run(folder, cpu, options.only),
            "networks": lambda: neural.run(folder),
            "latency": lambda: latency.run(folder, on_gpu),
            "cancel": cancelled,
            "batch": lambda: with_the_command(batch.run, options.only),
            "delivery": lambda: with_the_command(delivery.run),
            "steps": lambda: steps.run(options.only),
            "denoising": denoising.run,
            "upscaling": upscaling.run,
            "objects": lambda: object_steps.run(folder, options.only),
        }
        for part in options.parts or PARTS:
            print(f"\n{part}", flush=True)
            if part in ("cold", "kernels", "networks") and not on_gpu:
                print(f"skipped: {info['reason']}")
                continue
            for row in runs[part]():
                results.setdefault(part, []).append(row)
                options.json.write_text(json.dumps(results, indent=1) + "\n")


if __name__ == "__main__":
    main()

#!/usr/bin/env python3
"""Fetches a CUDA compiler from conda-forge into a folder, without root.

    shipping/fetch_cuda.py 12|13 FOLDER

The folder then serves configure's --with-cuda. It has a C++ compiler and C library headers of its
own, for nvcc alone: NVIDIA's headers do not compile with the newest of either.
"""

import argparse
import asyncio
import importlib
import shutil
import subprocess
import sys
from pathlib import Path

# The conda project's own client library. pip can fetch it, and few people have conda itself.
CLIENT = "py-rattler==0.30.0"
# Every other part of CUDA follows from the versions of these.
TOOLKITS = {
    "12": {"cuda-nvcc-impl": "12.9.86", "cuda-cudart": "12.9.79", "cuda-cccl_linux-64": "12.9.27"},
    "13": {"cuda-nvcc-impl": "13.0.88", "cuda-cudart": "13.0.96", "cuda-cccl_linux-64": "13.0.85"},
}
# Old enough that what they compile links with the libraries of every system that we build on.
HOST_TOOLS = {"gxx_impl_linux-64": "11.4.0", "sysroot_linux-64": "2.28"}
NOTICE = """\
Fetching a CUDA compiler into {folder}: 250 MB to download, and 1 GB on the disk.
  From conda-forge: NVIDIA's nvcc {nvcc} and CUDA runtime. They are not free software, and using
    them means accepting NVIDIA's licence: https://docs.nvidia.com/cuda/eula/
  From conda-forge: GCC {gcc} (GPL) and the headers of glibc {glibc} (LGPL), for nvcc.
  From PyPI: {client} (BSD), which fetches those.
Ctrl+C stops this."""


async def fetch(packages: dict[str, str], folder: Path) -> None:
    """Keeps the client and its cache inside the folder, and only while it needs them."""
    scratch = folder / "downloads"
    options = ["--quiet", "--no-cache-dir", "--only-binary=:all:", f"--target={scratch}"]
    subprocess.run([sys.executable, "-m", "pip", "install", *options, CLIENT], check=True)
    sys.path.insert(0, str(scratch))
    rattler = importlib.import_module("rattler")
    records = await rattler.solve(
        ["conda-forge"],
        [f"{name}=={version}" for name, version in packages.items()],
        gateway=rattler.Gateway(cache_dir=scratch / "index"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, folder, scratch / "packages", show_progress=sys.stderr.isatty())
    [licence] = scratch.glob("packages/cuda-cudart-static_*/info/licenses/LICENSE*")
    shutil.copy(licence, folder / "LICENSE")
    shutil.rmtree(scratch)


def main() -> None:
    parser = argparse.ArgumentParser(description="Fetches a CUDA compiler from conda-forge.")
    parser.add_argument("version", choices=TOOLKITS)
    parser.add_argument("folder", type=Path)
    arguments = parser.parse_args()
    packages, folder = TOOLKITS[arguments.version] | HOST_TOOLS, arguments.folder.absolute()
    # It is empty until the folder is whole. A folder without it is somebody else's.
    record = folder / "fetched.txt"
    if record.exists() and record.read_text() == str(packages):
        return
    if record.exists():
        shutil.rmtree(folder)
    notice = NOTICE.format(
        folder=folder,
        nvcc=packages["cuda-nvcc-impl"],
        gcc=packages["gxx_impl_linux-64"],
        glibc=packages["sysroot_linux-64"],
        client=CLIENT.replace("==", " "),
    )
    print(notice, file=sys.stderr)
    try:
        folder.mkdir(parents=True)
        record.touch()
        asyncio.run(fetch(packages, folder))
    except Exception as error:  # the client's errors have no class in common
        sys.exit(f"The CUDA compiler could not be fetched: {error}")
    record.write_text(str(packages))


if __name__ == "__main__":
    main()

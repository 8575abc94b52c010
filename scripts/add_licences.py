"""Copies a repaired wheel into a folder, with the licences of the other projects' code that it holds.

They are the copyright files of the Debian packages that the code comes from.
"""

import argparse
import re
import shutil
import subprocess
import sys
import tempfile
from importlib import metadata
from pathlib import Path

# Their code is compiled or linked into Faltung's own files.
STATIC_PACKAGES = [
    "libcli11-dev",
    "libeigen3-dev",
    "libflatbuffers-dev",
    "liblld-22-dev",
    "libmlir-22-dev",
    "libxxhash-dev",
    "nlohmann-json3-dev",
]


def package_of(library: Path) -> str:
    """auditwheel has put a hash into the library's name."""
    name = re.sub(r"-[0-9a-f]{8}(?=\.)", "", library.name)
    owners = subprocess.run(["dpkg-query", "-S", f"*/{name}"], check=True, stdout=subprocess.PIPE, text=True)
    return owners.stdout.split(":")[0]


def add_licences(unpacked: Path) -> None:
    (info,) = unpacked.glob("*.dist-info")
    folder = info / "licenses" / "bundled"
    folder.mkdir(parents=True)
    for package in {*STATIC_PACKAGES, *map(package_of, unpacked.glob("*.libs/*"))}:
        notice = Path("/usr/share/doc", package, "copyright").read_bytes()
        (folder / package).write_bytes(notice)
        for common in re.findall(rb"/usr/share/common-licenses/[\w.+-]*\w", notice):
            if Path(common.decode()).is_file():
                shutil.copy(common.decode(), folder)
    notice_file = next(file for file in metadata.files("nanobind") or [] if file.name == "LICENSE")
    (folder / "nanobind").write_bytes(notice_file.read_binary())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wheel", type=Path)
    parser.add_argument("folder", type=Path)
    options = parser.parse_args()
    options.folder.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        subprocess.run([sys.executable, "-m", "wheel", "unpack", "-d", scratch, options.wheel], check=True)
        (unpacked,) = Path(scratch).iterdir()
        add_licences(unpacked)
        subprocess.run([sys.executable, "-m", "wheel", "pack", "-d", options.folder, unpacked], check=True)


if __name__ == "__main__":
    main()

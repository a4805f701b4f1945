"""Builds this system's bundle in build/ and runs its self-test. Every installer starts from it."""

import os
import shutil
import subprocess
import sys
import tempfile
import tomllib
import venv
from collections.abc import Sequence
from pathlib import Path

from engine import VERSION
from scripts.dev import ROOT, install_packages, set_up_system

BUILD, DIST = ROOT / "build", ROOT / "dist"
INSTALLERS = ROOT / "resources" / "installers"
DEPENDENCIES = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]["dependencies"]
PIP_INSTALL = ("-m", "pip", "install", "--quiet", "--no-compile", "--constraint", str(ROOT / "constraints.txt"))
WINDOWS_INSTALLER = f"Countwise-{VERSION}-windows-setup.exe"
LARGEST_DOWNLOAD = 150_000_000

Command = Sequence[str | Path]


def run(*command: str | Path, folder: Path = ROOT) -> None:
    if subprocess.call(command, cwd=folder):
        sys.exit(f"This step failed: {' '.join(map(str, command))}")


def require(packages: dict[str, str]) -> None:
    """Programs, each with the Debian packages that install it."""
    if missing := [package for program, package in packages.items() if not shutil.which(program)]:
        if not shutil.which("apt-get"):
            sys.exit(f"This build needs these on the PATH: {', '.join(packages)}")
        install = ["apt-get", "install", "-y", "--no-install-recommends", *" ".join(missing).split()]
        install_packages([["apt-get", "update"], install], "This build needs some programs")


def emptied(folder: Path) -> Path:
    if folder.exists():
        shutil.rmtree(folder)
    folder.mkdir(parents=True)
    return folder


def freezing(folder: Path) -> Command:
    """The arguments with which a Python makes the bundle `folder`/countwise."""
    places = ("--distpath", folder, "--workpath", folder / "work")
    return ("-m", "PyInstaller", "--noconfirm", "--clean", "--log-level", "WARN", *places, ROOT / "build.spec")


def self_test(program: Path) -> None:
    with tempfile.TemporaryDirectory() as elsewhere:
        run(program, "--self-test", folder=Path(elsewhere))


def build() -> Path:
    """Returns the bundle's folder. The environment is its own, or PyInstaller would take in the developer's tools."""
    set_up_system()
    if sys.platform == "linux":
        require({"objdump": "binutils"})
    folder = BUILD / sys.platform
    python = folder / "environment" / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    if not python.exists():
        venv.create(folder / "environment", with_pip=True, symlinks=os.name != "nt")
    run(python, *PIP_INSTALL, *DEPENDENCIES, "pyinstaller")
    run(python, *freezing(folder))
    bundle = folder / ("Countwise.app" if sys.platform == "darwin" else "countwise")
    if sys.platform == "linux":
        # Only Python's own: stripping breaks the libraries that wheels have patched.
        own = [*bundle.glob("_internal/libpython*"), *bundle.glob("_internal/python*/lib-dynload/*.so")]
        run("strip", "--strip-debug", *own)
    self_test(bundle / ("Contents/MacOS/countwise" if sys.platform == "darwin" else "countwise"))
    return bundle


def download(name: str) -> Path:
    DIST.mkdir(exist_ok=True)
    return DIST / name


def announce(path: Path) -> None:
    size = path.stat().st_size
    print(f"{path.relative_to(ROOT)}: {size / 1e6:.0f} MB")
    if size > LARGEST_DOWNLOAD:
        sys.exit(f"That is over the limit of {LARGEST_DOWNLOAD / 1e6:.0f} MB.")


if __name__ == "__main__":
    print(build().relative_to(ROOT))

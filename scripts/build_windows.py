"""Builds the Windows installer in dist/, on Windows or under Wine, then installs, tries, upgrades and removes it.

Under Wine it is also used by mouse.
"""

import argparse
import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from engine import VERSION
from scripts import build_wine, check_by_mouse
from scripts.build_bundle import BUILD, INSTALLERS, WINDOWS_INSTALLER, announce, build, download, emptied, require, run


def build_installer(bundle: Path) -> Path:
    path = download(WINDOWS_INSTALLER)
    kilobytes = sum(each.stat().st_size for each in bundle.rglob("*")) // 1024
    settings = {"VERSION": VERSION, "BUNDLE": bundle, "OUTPUT": path, "KILOBYTES": kilobytes}
    run(
        "makensis",
        "-V2",
        "-WX",
        *(f"-D{name}={value}" for name, value in settings.items()),
        INSTALLERS / "countwise.nsi",
    )
    return path


def try_installer(installer: Path, start: Callable[..., None], spell: Callable[[Path], str]) -> None:
    """`start` runs a Windows program to its end, and `spell` gives a path as Windows sees it."""
    folder = emptied(BUILD / "installed")
    project, outdated = folder / "study.countwise", folder / "_internal" / "outdated.dll"
    start(installer, "/S", f"/D={spell(folder)}")
    project.touch()
    outdated.touch()
    start(installer, "/S")
    if outdated.exists():
        sys.exit("The upgrade left a file of the earlier version.")
    start(folder / "countwise.exe", "--self-test")
    # Without _?= the uninstaller hands over to a copy of itself, and returns at once.
    start(shutil.move(folder / "uninstall.exe", BUILD / "uninstall.exe"), "/S", f"_?={spell(folder)}")
    if list(folder.iterdir()) != [project]:
        sys.exit(f"The uninstaller should leave only the project, but left: {os.listdir(folder)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--try-installer", action="store_true", help="on Windows too; this replaces any Countwise there"
    )
    options = parser.parse_args()
    require({"makensis": "nsis"})
    if os.name == "nt":
        announce(installer := build_installer(build()))
        if options.try_installer:
            try_installer(installer, _start, str)
    else:
        announce(installer := build_installer(build_wine.build()))
        try_installer(installer, build_wine.start, build_wine.spell)
        check_by_mouse.main()


def _start(program: Path, *arguments: str) -> None:
    # NSIS takes its last argument unquoted, spaces and all.
    subprocess.run(f'"{program}" {" ".join(arguments)}', check=True)


if __name__ == "__main__":
    main()

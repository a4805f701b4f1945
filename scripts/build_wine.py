"""A Windows Python under Wine, so that the Windows bundle can be built and tried on Debian.

Wine 8 lacks four things that Qt and NumPy need. Their stand-ins go in its private prefix, and never in the bundle.
"""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path

from scripts.build_bundle import BUILD, DEPENDENCIES, PIP_INSTALL, ROOT, emptied, freezing, require, run

FOLDER = BUILD / "wine"
_PYTHON, PREFIX = FOLDER / "python", FOLDER / "prefix"
_LIBRARIES, _SYSTEM = _PYTHON / "Library/bin", PREFIX / "drive_c/windows/system32"
_PACKAGES = _PYTHON / "Lib/site-packages"
_PYTHON_VERSION = "3.11"
# pip judges environment markers by the system that it runs on, so it would miss these.
_FOR_WINDOWS = ("pefile", "pywin32-ctypes", "tzdata")
_COLOUR_FUNCTIONS = ("OpenColorProfileW", "CloseColorProfile", "GetColorProfileFromHandle", "WcsCreateIccProfile")


def build() -> Path:
    require({"wine": "wine wine64", "x86_64-w64-mingw32-ld": "binutils-mingw-w64-x86-64"})
    if not (_PYTHON / "python.exe").exists():
        _install_python()
    windows = ("--platform", "win_amd64", "--python-version", _PYTHON_VERSION, "--only-binary", ":all:")
    run(
        sys.executable,
        *PIP_INSTALL,
        *windows,
        "--target",
        emptied(_PACKAGES),
        *DEPENDENCIES,
        "pyinstaller",
        *_FOR_WINDOWS,
    )
    _prepare_prefix()
    start(_PYTHON / "python.exe", *freezing(FOLDER), search=_LIBRARIES)
    return FOLDER / "countwise"


def spell(path: Path) -> str:
    return "Z:" + str(path).replace("/", "\\")


def environment(display: str = "", prefix: Path = PREFIX) -> dict[str, str]:
    """Wine's settings. Its windows go to this X display, and never to the builder's own."""
    settings = {name: value for name, value in os.environ.items() if not name.endswith("DISPLAY")}
    return settings | {
        "DISPLAY": display,
        "WINEPREFIX": str(prefix),
        "WINEDEBUG": "-all",
        "WINEDLLOVERRIDES": "ucrtbase,mscms=n,b;mscoree,mshtml,winemenubuilder.exe=",
    }


def start(program: str | Path, *arguments: str | Path, search: Path | None = None) -> None:
    """With pipes, which Python needs under Wine, and with no display."""
    settings = environment() | {"WINEPATH": spell(search) if search else ""}
    command = ["wine", program, *(spell(each) if isinstance(each, Path) else each for each in arguments)]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, env=settings, cwd=ROOT, stdin=pipe, stdout=pipe, stderr=subprocess.STDOUT) as child:
        for line in child.stdout or ():
            print(line.decode(errors="replace").rstrip(), flush=True)
    if child.returncode:
        sys.exit(f"{Path(program).name} failed under Wine, with code {child.returncode}.")


def _install_python() -> None:
    if not shutil.which("micromamba"):
        sys.exit("A Windows Python is fetched with micromamba. Install it, then try again.")
    source = ("--platform", "win-64", "--override-channels", "--channel", "conda-forge")
    run("micromamba", "create", "--yes", "--quiet", "--prefix", _PYTHON, *source, f"python={_PYTHON_VERSION}", "icu")


def _prepare_prefix() -> None:
    if not (_SYSTEM / "icuuc.dll").exists():
        start("wineboot", "--init")
        start("winecfg", "-v", "win10")
    (_SYSTEM / "ucrtbase.dll").unlink()
    shutil.copy(_PYTHON / "ucrtbase.dll", _SYSTEM)
    _forward("bcryptprimitives", {"ProcessPrng": "advapi32.SystemFunction036"})
    # Qt asks for the screen's colour profile. This function returns 0, which here means that there is none.
    _forward("mscms", dict.fromkeys(_COLOUR_FUNCTIONS, "kernel32.IsDebuggerPresent"))
    version = next(_LIBRARIES.glob("icuuc[0-9]*.dll")).stem.removeprefix("icuuc")
    for part in ("uc", "dt"):
        shutil.copy(_LIBRARIES / f"icu{part}{version}.dll", _SYSTEM)
    wanted = re.findall(rb"\0((?:ucnv|UCNV)_\w+)(?=\0)", (_PACKAGES / "PySide6/Qt6Core.dll").read_bytes())
    _forward("icuuc", {name: f"icuuc{version}.{name}_{version}" for name in map(bytes.decode, wanted)})


def _forward(library: str, targets: Mapping[str, str]) -> None:
    """Make a DLL that only passes calls on."""
    definition = FOLDER / f"{library}.def"
    definition.write_text("EXPORTS\n" + "".join(f"{name} = {target}\n" for name, target in targets.items()))
    run("x86_64-w64-mingw32-ld", "--shared", "--entry=0", "-o", _SYSTEM / f"{library}.dll", definition)

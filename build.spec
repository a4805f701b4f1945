# ruff: noqa: F821 - PyInstaller supplies Analysis, EXE and the rest
"""What goes into the bundle on every system. The scripts/build_*.py commands run PyInstaller on this file."""

import re
import sys
from fnmatch import fnmatch
from pathlib import Path

from PyInstaller.utils.hooks import collect_data_files, copy_metadata

ROOT = Path(SPECPATH)
sys.path.insert(0, str(ROOT))

from engine import VERSION  # noqa: E402
from scripts.build_bundle import DEPENDENCIES, INSTALLERS  # noqa: E402

UNUSED_MODULES = [
    *("PySide6." + name for name in ("QtDBus", "QtNetwork", "QtQml", "QtQuick", "QtSql")),
    *("pyqtgraph." + name for name in ("examples", "jupyter", "opengl")),
    *("pip", "pkg_resources", "setuptools", "_distutils_hack", "qtpy"),
    *("curses", "readline", "sqlite3", "ssl", "_ssl", "tkinter", "PIL.AvifImagePlugin", "PIL._avif"),
]
UNUSED_FILES = [
    "pyside6/*translations/*",
    *(f"pyside6/*plugins/{name}/*" for name in ("egldeviceintegrations", "generic", "networkinformation", "tls")),
    *(f"pyside6/*plugins/platforms/*q{name}*" for name in ("direct2d", "eglfs", "linuxfb", "minimal", "vkkhr", "vnc")),
    *(f"*qt*{name}*" for name in ("eglfs", "virtualkeyboard")),
    "*qt6network*",
    "pyside6/*plugins/imageformats/*qpdf*",
    "pyside6/opengl32sw.dll",
    "matplotlib/mpl-data/sample_data/*",
    # Windows 10 and later have these. Under Wine they are stand-ins, which must never ship.
    *("api-ms-win-*", "bcryptprimitives.dll", "icu*.dll", "ucrtbase.dll"),
]
# A Linux desktop's own libraries suit its drivers and themes. These are missing from many, or named otherwise.
CARRIED_LINUX_LIBRARIES = [
    *(f"lib{name}.so*" for name in ("bz2", "crypto", "ffi", "lzma")),
    *(f"libxcb-{name}.so*" for name in ("cursor", "icccm", "image", "keysyms", "render-util", "util")),
]


def own_modules():
    """The registries import by name, which PyInstaller cannot follow."""
    paths = [path.relative_to(ROOT) for package in ("engine", "gui") for path in (ROOT / package).rglob("*.py")]
    return [".".join(path.with_suffix("").parts).removesuffix(".__init__") for path in paths]


def data_files():
    own = [path for package in ("engine", "gui", "resources") for path in (ROOT / package).rglob("*")]
    own = [path for path in own if path.is_file() and path.suffix not in (".py", ".pyc") and path.parent != INSTALLERS]
    files = [(str(path), str(path.parent.relative_to(ROOT))) for path in own]
    files.append((str(ROOT / "docs"), "resources/manual"))
    # gui.glyphs finds the font beside the package's first file, and never imports it.
    files += collect_data_files("qtawesome", True, includes=["__init__.py", "fonts/phosphor*"])
    files += collect_data_files("statsmodels.datasets.randhie")
    # python-docx reaches its templates through parts/.., so that folder must exist.
    files += collect_data_files("docx", True, includes=["parts/__init__.py"])
    # The About box reads the licences from these.
    for requirement in DEPENDENCIES:
        files += copy_metadata(re.match(r"[\w.-]+", requirement)[0], recursive=True)
    return files


def is_used(entry):
    name, source, kind = entry
    names = (name, source) if kind == "SYMLINK" else (name,)
    return not any(fnmatch(Path(each).as_posix().lower(), pattern) for each in names for pattern in UNUSED_FILES)


def windows_details(name):
    from PyInstaller.utils.win32 import versioninfo as info

    numbers = (*map(int, VERSION.split(".")), 0)
    texts = dict.fromkeys(("CompanyName", "FileDescription", "ProductName"), "Countwise")
    texts |= {"FileVersion": VERSION, "ProductVersion": VERSION, "OriginalFilename": f"{name}.exe"}
    table = info.StringTable("080904B0", [info.StringStruct(*pair) for pair in texts.items()])
    british_unicode = info.VarFileInfo([info.VarStruct("Translation", [0x0809, 1200])])
    details = info.VSVersionInfo(info.FixedFileInfo(numbers, numbers), [info.StringFileInfo([table]), british_unicode])
    return {"version": details, "icon": str(INSTALLERS / "countwise.ico")}


def mac_details():
    from engine.data.reading.formats.registry import SUFFIXES

    project = "org.countwise.project"
    return {
        "CFBundleVersion": VERSION,
        "LSApplicationCategoryType": "public.app-category.education",
        "LSMinimumSystemVersion": "14.0",
        "NSHighResolutionCapable": True,
        "NSPrincipalClass": "NSApplication",
        "CFBundleDocumentTypes": [
            {
                "CFBundleTypeName": "Countwise project",
                "CFBundleTypeIconFile": "countwise.icns",
                "CFBundleTypeRole": "Editor",
                "LSHandlerRank": "Owner",
                "LSItemContentTypes": [project],
            },
            {
                "CFBundleTypeName": "Data",
                "CFBundleTypeExtensions": [suffix.lstrip(".") for suffix in SUFFIXES],
                "CFBundleTypeRole": "Viewer",
                "LSHandlerRank": "Alternate",
            },
        ],
        "UTExportedTypeDeclarations": [
            {
                "UTTypeIdentifier": project,
                "UTTypeDescription": "Countwise project",
                "UTTypeConformsTo": ["public.data", "public.content"],
                "UTTypeTagSpecification": {"public.filename-extension": ["countwise"]},
            }
        ],
    }


analysis = Analysis(
    [str(ROOT / "main.py")],
    pathex=[str(ROOT)],
    hiddenimports=own_modules(),
    datas=data_files(),
    excludes=UNUSED_MODULES,
    hooksconfig={"matplotlib": {"backends": ["Agg", "PDF", "SVG"]}},
)
if sys.platform == "linux":
    analysis.exclude_system_libraries(CARRIED_LINUX_LIBRARIES)
# That hook would have matplotlib list the computer's fonts afresh at every launch.
scripts = [entry for entry in analysis.scripts if entry[0] != "pyi_rth_mplconfig"]
modules = PYZ(analysis.pure)


def program(name, console):
    details = windows_details(name) if sys.platform == "win32" else {}
    return EXE(modules, scripts, exclude_binaries=True, name=name, console=console, upx=False, **details)


programs = [program("countwise", console=sys.platform != "darwin")]
if sys.platform == "win32":
    # A Windows program either always has a console or never has one.
    programs.append(program("countwise-window", console=False))
files = [entry for entry in (*analysis.binaries, *analysis.datas) if is_used(entry)]
folder = COLLECT(*programs, files, upx=False, name="countwise")
if sys.platform == "darwin":
    BUNDLE(
        folder,
        name="Countwise.app",
        icon=str(INSTALLERS / "countwise.icns"),
        bundle_identifier="org.countwise.Countwise",
        version=VERSION,
        info_plist=mac_details(),
    )

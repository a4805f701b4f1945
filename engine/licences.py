"""The terms of the other people's work that Countwise is built on."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib import metadata

import resources

_FOLDER = resources.FOLDER / "licences"
_LICENCE_FILE = re.compile(r"\.dist-info/(licenses/|LICEN[CS]E|COPYING|NOTICE)", re.IGNORECASE)
# Their packages hold no licence text; Qt's entry covers them.
_PART_OF_QT = ("pyside6", "shiboken6")


@dataclass(frozen=True)
class Licence:
    title: str
    read: Callable[[], str]


def licences() -> list[Licence]:
    """Qt first. A bundle holds the metadata of just its own packages; elsewhere this lists the whole environment."""
    found = [Licence(path.stem, partial(path.read_text, encoding="utf-8")) for path in _FOLDER.glob("*.txt")]
    packages = {package.name: package for package in metadata.distributions()}
    for name, package in packages.items():
        if not name.lower().startswith(("countwise", *_PART_OF_QT)):
            found.append(Licence(f"{name} {package.version}", partial(_text_of, package)))
    return sorted(found, key=lambda licence: (licence.title != "Qt and PySide6", licence.title.casefold()))


def _text_of(package: metadata.Distribution) -> str:
    paths = [path for path in package.files or () if _LICENCE_FILE.search(path.as_posix())]
    # The package's own licence, then those of what it includes.
    texts = [path.read_binary().decode(errors="replace") for path in sorted(paths, key=lambda path: len(path.parts))]
    named = package.metadata.get_all("License-Expression") or package.metadata.get_all("License") or []
    parts = (path for path in package.files or () if path.match("sboms/*.cyclonedx.json"))
    return f"\n\n{'-' * 72}\n\n".join([*(texts or named), *(_rust_libraries(path.read_binary()) for path in parts)])


def _rust_libraries(bill_of_materials: bytes) -> str:
    """A package built from Rust lists what it was compiled with, but carries none of their notices."""
    lines = ["It includes these Rust libraries, each the copyright of its authors and under the licence named:", ""]
    for library in json.loads(bill_of_materials).get("components", []):
        terms = ", ".join(
            entry.get("expression") or entry["license"].get("id", "") for entry in library.get("licenses", [])
        )
        lines.append(
            f"{library['name']} {library['version']}, by {library.get('author') or 'its contributors'}: {terms}"
        )
    return "\n".join(lines)

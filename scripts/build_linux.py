"""Builds the .deb and the portable archive in dist/."""

import platform
import shutil
import subprocess
from pathlib import Path
from string import Template

from engine import VERSION
from scripts.build_bundle import BUILD, INSTALLERS, ROOT, announce, build, download, emptied, require, run
from scripts.dev import QT_LIBRARIES

_ICON = ROOT / "resources" / "icons" / "countwise.svg"
_SHARED_FILES = {
    "applications/countwise.desktop": INSTALLERS / "countwise.desktop",
    "doc/countwise/copyright": INSTALLERS / "copyright",
    "mime/packages/countwise.xml": INSTALLERS / "countwise.xml",
    "icons/hicolor/scalable/apps/countwise.svg": _ICON,
    "icons/hicolor/scalable/mimetypes/application-x-countwise.svg": _ICON,
}


def build_deb(bundle: Path) -> Path:
    stage = emptied(BUILD / "deb")
    shutil.copytree(bundle, stage / "opt/countwise", symlinks=True)
    for name, source in _SHARED_FILES.items():
        (stage / "usr/share" / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, stage / "usr/share" / name)
    for name in ("DEBIAN", "usr/bin"):
        (stage / name).mkdir()
    (stage / "usr/bin/countwise").symlink_to("/opt/countwise/countwise")
    architecture = subprocess.check_output(["dpkg", "--print-architecture"], text=True).strip()
    control = Template((INSTALLERS / "control").read_text(encoding="utf-8")).substitute(
        version=VERSION,
        architecture=architecture,
        kilobytes=sum(path.lstat().st_size for path in stage.rglob("*")) // 1024,
        glibc=platform.libc_ver()[1],
        qt_libraries=", ".join(QT_LIBRARIES.values()),
    )
    (stage / "DEBIAN/control").write_text(control, encoding="utf-8")
    # Whatever the builder's umask, every user must be able to run it.
    run("chmod", "-R", "u=rwX,go=rX", stage)
    path = download(f"countwise_{VERSION}_{architecture}.deb")
    run("dpkg-deb", "--root-owner-group", "-Zxz", "--build", stage, path)
    return path


def build_archive(bundle: Path) -> Path:
    path = download(f"countwise-{VERSION}-linux-{platform.machine()}.tar.xz")
    anonymous = ("--owner=0", "--group=0", "--mode=u=rwX,go=rX")
    run(
        "tar", "--create", "--use-compress-program=xz -T0", *anonymous, "--file", path, "-C", bundle.parent, bundle.name
    )
    return path


def main() -> None:
    require({"dpkg-deb": "dpkg", "xz": "xz-utils"})
    bundle = build()
    announce(build_deb(bundle))
    announce(build_archive(bundle))


if __name__ == "__main__":
    main()

"""Uses the Windows installer in dist/ as a new user would, under Wine and Xvfb, from its first page to a saved project.

The places clicked are pixels of the screenshots in build/by-mouse. If a page's layout changes, read them off again.
"""

import json
import random
import re
import shutil
import subprocess
import sys
import tempfile
import time
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from scripts import build_wine
from scripts.build_bundle import BUILD, DIST, WINDOWS_INSTALLER, emptied, require, run
from scripts.dev import install_packages

FOLDER = BUILD / "by-mouse"
_WIDTH, _HEIGHT = 1440, 960
_PATIENCE_SECONDS = 300

Point = tuple[int, int]

_INSTALLER_BUTTON = (851, 647)
_FILE_MENU, _OPEN, _SAVE, _EXPORT, _QUIT = (34, 42), (100, 74), (100, 141), (100, 197), (100, 264)
_USE_DATA, _NEXT, _CONFIRM_EXPORT = (1336, 828), (489, 833), (1191, 796)
_FIRST_COLUMN, _FILE_DIALOG = (260, 262), (500, 300)


class Desktop:
    def __init__(self, settings: dict[str, str], screen: Path) -> None:
        self._settings, self._screen = settings, screen
        self._pictures = 0

    def start(self, *command: str) -> None:
        # Python needs pipes under Wine.
        pipe = subprocess.PIPE
        self._program = subprocess.Popen(["wine", *command], env=self._settings, stdin=pipe, stdout=pipe, stderr=pipe)

    def user_files(self, pattern: str) -> list[Path]:
        return list(Path(self._settings["WINEPREFIX"]).glob(f"drive_c/users/*/AppData/{pattern}"))

    def wait(self, what: str, has_come: Callable[[], object]) -> None:
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while not has_come():
            if time.monotonic() > deadline:
                self._photograph("failure")
                sys.exit(f"Waited in vain for {what}. See the screenshots in {FOLDER}.")
            time.sleep(0.2)

    def windows(self, title: str) -> int:
        return len(self._xdotool("search", "--onlyvisible", "--name", title).split())

    def wait_for_window(self, title: str, count: int = 1) -> None:
        self.wait(f"{count} of the window {title}", lambda: self.windows(title) == count)

    def settle(self, picture: str = "") -> None:
        """Wait until nothing but a blinking cursor has moved for two seconds. Work shows as a moving progress bar."""
        frames: list[int] = []

        def is_still() -> bool:
            frames.append(hash(self._screen.read_bytes()))
            return len(frames) >= 10 and frames[-1] in frames[-10:-5] and len(set(frames[-10:])) <= 2

        self.wait("the screen to settle", is_still)
        if picture:
            self._photograph(picture)

    def click(self, place: Point, picture: str = "") -> None:
        self.settle(picture)
        self._xdotool("mousemove", *place, "click", 1)

    def press(self, place: Point, picture: str = "") -> None:
        """Click a page's main button, which is blue once it is enabled."""
        start = 4 * (_WIDTH * (place[1] - _HEIGHT) + place[0])

        def is_blue() -> bool:
            blue, _, red = self._screen.read_bytes()[start : start + 3]
            return blue - red > 100

        self.wait(f"a blue button at {place}", is_blue)
        self.click(place, picture)

    def choose(self, entry: Point, picture: str = "") -> None:
        self.click(_FILE_MENU)
        self.click(entry, picture)

    def name_file(self, path: Path) -> None:
        self.settle()
        self._xdotool("mousemove", *_FILE_DIALOG, "key", "Home", "shift+End", "type", build_wine.spell(path))
        self._xdotool("key", "Return")

    def _photograph(self, name: str) -> None:
        self._pictures += 1
        run("convert", f"xwd:{self._screen}", FOLDER / f"{self._pictures:02}-{name}.png")

    def _xdotool(self, *words: object) -> str:
        return subprocess.run(["xdotool", *map(str, words)], env=self._settings, capture_output=True, text=True).stdout


@contextmanager
def new_desktop(scratch: Path) -> Iterator[Desktop]:
    """A screen, and a copy of Wine's prefix, so that no settings or unsaved work remain from an earlier run."""
    # Wine writes its registry as its server ends.
    subprocess.call(["wineserver", "--wait"], env=build_wine.environment())
    prefix = shutil.copytree(build_wine.PREFIX, scratch / "prefix", symlinks=True)
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", f"{_WIDTH}x{_HEIGHT}x24", "-fbdir", str(scratch), "-noreset"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        assert server.stdout
        settings = build_wine.environment(f":{server.stdout.readline().strip()}", prefix)
        try:
            yield Desktop(settings, scratch / "Xvfb_screen0")
        finally:
            subprocess.call(["wineserver", "--kill"], env=settings)
            server.terminate()


def simulate(path: Path) -> float:
    """Writes a simulated trial, and returns the ratio of its arms' means."""
    draws = random.Random(2)
    advice, control = ([int(draws.expovariate(1 / scale)) for _ in range(100)] for scale in (3, 5))
    path.write_text(
        "visits,arm\n" + "".join(f"{a},Advice\n{c},Control\n" for a, c in zip(advice, control, strict=True))
    )
    return sum(advice) / sum(control)


def check_files(report: Path, project: Path, ratio: float) -> None:
    with zipfile.ZipFile(report) as word, zipfile.ZipFile(project) as archive:
        text = " ".join(re.sub("<[^>]*>", "", word.read("word/document.xml").decode()).split())
        analyses = json.loads(archive.read("project.json"))["work"]["analyses"]
    if (expected := f"ratio of means was {ratio:.2f} ") not in text:
        sys.exit(f'The Word file lacks "{expected}".')
    if [(analysis["spec"].get("outcome"), analysis["spec"].get("group")) for analysis in analyses] != [
        ("visits", "arm")
    ]:
        sys.exit("The project does not hold the analysis of visits by arm.")


def _install(desktop: Desktop) -> None:
    desktop.start(str(DIST / WINDOWS_INSTALLER))
    desktop.wait_for_window("^Countwise Setup")
    desktop.click(_INSTALLER_BUTTON, "installer")
    desktop.wait("the Start menu's entry", lambda: desktop.user_files("Roaming/**/Countwise.lnk"))
    # Finish also opens Countwise.
    desktop.click(_INSTALLER_BUTTON, "installed")
    desktop.wait_for_window("^Countwise$")


def _analyse(desktop: Desktop, table: Path) -> None:
    desktop.settle("start")
    desktop.choose(_OPEN)
    desktop.wait_for_window("^Open$")
    desktop.name_file(table)
    desktop.press(_USE_DATA, "import")
    for step in ("table", "count"):
        desktop.press(_NEXT, step)
        desktop.click(_FIRST_COLUMN)


def _export_and_save(desktop: Desktop, report: Path, project: Path) -> None:
    desktop.settle("answer")
    desktop.choose(_EXPORT)
    desktop.wait_for_window("^Export$")
    desktop.press(_CONFIRM_EXPORT, "export")
    desktop.wait_for_window("^Export$", 2)
    desktop.name_file(report)
    desktop.wait_for_window("^Export$", 0)
    desktop.choose(_SAVE, "file-menu")
    desktop.wait_for_window("^Save project$")
    desktop.name_file(project)
    desktop.wait("the project", project.exists)
    desktop.choose(_QUIT)
    desktop.wait_for_window("Countwise$", 0)


def _reopen(desktop: Desktop, project: Path) -> None:
    # The command that a double-click runs. Wine 8 itself ignores a file type that belongs to one user.
    (program,) = desktop.user_files("Local/Programs/Countwise/countwise-window.exe")
    desktop.start(str(program), build_wine.spell(project))
    desktop.wait_for_window(f"^{project.stem} .* Countwise$")
    desktop.settle("reopened")


def main() -> None:
    require({"Xvfb": "xvfb", "xdotool": "xdotool", "convert": "imagemagick"})
    if not any(Path("/usr/share/fonts").rglob("Inter*")):
        install_packages([["apt-get", "install", "-y", "fonts-inter"]], "The places to click depend on the font")
    table, report, project = emptied(FOLDER) / "simulated.csv", FOLDER / "report.docx", FOLDER / "study.countwise"
    ratio = simulate(table)
    with tempfile.TemporaryDirectory() as scratch, new_desktop(Path(scratch)) as desktop:
        _install(desktop)
        _analyse(desktop, table)
        _export_and_save(desktop, report, project)
        _reopen(desktop, project)
    check_files(report, project, ratio)
    print(f"Countwise passed its check by mouse. Look at the screenshots in {FOLDER}.")


if __name__ == "__main__":
    main()

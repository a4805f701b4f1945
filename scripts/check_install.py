"""Installs Countwise outside the checkout, from a built wheel and from a git URL, and tries each installation."""

import json
import os
import subprocess
import sys
import tempfile
import venv
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
ROWS = "visits,arm\n0,A\n2,A\n5,A\n1,A\n0,B\n0,B\n1,B\n3,B\n"


def try_installation(programs: Path, folder: Path) -> None:
    (folder / "data.csv").write_text(ROWS)
    (folder / "analysis.json").write_text(json.dumps({"data": "data.csv", "outcome": "visits", "group": "arm"}))
    countwise = programs / "countwise"
    subprocess.run([countwise, "run", "analysis.json", "--out", "out", "--export", "xlsx"], cwd=folder, check=True)
    ratio = json.loads((folder / "out/results.json").read_text(encoding="utf-8"))["headline"]["ratio"]
    if abs(ratio - 0.5) > 1e-9:
        sys.exit(f"The installed Countwise gave a ratio of {ratio}, not 0.5.")
    subprocess.run([countwise, "--self-test"], cwd=folder, check=True)


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        subprocess.run(["git", "clone", "--quiet", ROOT, folder / "source"], check=True)
        build = [sys.executable, "-m", "build", "--outdir", str(folder / "dist"), str(folder / "source")]
        subprocess.run(build, check=True, stdout=subprocess.DEVNULL)
        wheel = next((folder / "dist").glob("*.whl"))
        with zipfile.ZipFile(wheel) as archive:
            claimed = {name.partition("/")[0] for name in archive.namelist() if ".dist-info/" not in name}
        if claimed != {"engine", "gui", "resources"}:
            sys.exit(f"The wheel claims the names {sorted(claimed)}.")
        venv.create(folder / "environment", with_pip=True)
        programs = folder / "environment" / ("Scripts" if os.name == "nt" else "bin")
        pip = [str(programs / "python"), "-m", "pip", "--quiet", "--disable-pip-version-check"]
        for source in (str(wheel), f"git+{ROOT.as_uri()}"):
            subprocess.run([*pip, "install", "--no-compile", "-c", str(ROOT / "constraints.txt"), source], check=True)
            try_installation(programs, folder)
            subprocess.run([*pip, "uninstall", "--yes", "countwise"], check=True)
    print("Countwise installs and runs from a wheel and from a git URL.")


if __name__ == "__main__":
    main()

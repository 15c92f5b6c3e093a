"""Every command at its usual size and at ten times it: CPU time, wall time and peak memory.

    python benchmarks/commands.py FOLDER [--sizes 1 10] [--only WORD ...]

Needs RAMPGAP_DATA. `city.py` writes the inputs into FOLDER, once. This script imports no library,
because on Linux a child's peak memory is at least its parent's.
"""

import argparse
import json
import os
import shlex
import shutil
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

RAMPGAP = [sys.executable, "-I", "-m", "rampgap", "--json"]

# `s.gpkg` is a fresh copy of the city's survey each time, and `out` an empty folder.
JOBS = {
    "streets": "streets streets.geojson",
    "intersections": "intersections streets.geojson --out out/new.gpkg",
    "locate": "locate sightings.csv --places streets.geojson --out out/new.gpkg",
    "points": "points audit.csv --streets streets.geojson --out out/new.gpkg",
    "serve, 100 verdicts with their pictures": "serve s.gpkg < sitting.jsonl",
    "serve, one verdict for all": "serve s.gpkg < judge.jsonl",
    "merge, a table": "merge s.gpkg verdicts.csv",
    "merge, a copy": "merge s.gpkg later.gpkg",
    "prioritize, a crowd": "prioritize crowd.csv --scheme rules.json --out out/new.gpkg",
    "prioritize": "prioritize s.gpkg --scheme rules.json",
    "access": "access s.gpkg",
    "routes": "routes s.gpkg --lon {lon} --lat {lat}",
    "scenarios": "scenarios s.gpkg",
    "scenarios, compare": "scenarios s.gpkg --compare Usual Dear --out out/both.docx",
    "pin": "pin s.gpkg {package} {year}",
    "adopt": "adopt s.gpkg",
    "stage": "stage s.gpkg contracted --names-from packages.txt",
    "field": "field s.gpkg --year {year} --out out/field",
    "report": "report s.gpkg --out out/plan.docx",
    "export, XLSX": "export s.gpkg --out out/ramps.xlsx",
    "export, Shapefile": "export s.gpkg --out out/ramps.shp",
    "export, corners as XLSX": "export s.gpkg --layer corners --out out/corners.xlsx",
    "compare": "compare s.gpkg later.gpkg --out out/changes.gpkg",
    "inventory": "inventory s.gpkg inventory.csv --out out/check.gpkg",
    "scan, estimate": "scan streets.geojson --source folder --images photos --poses poses.csv "
    "--estimate",
    "scan": "scan --source folder --images photos --poses poses.csv --out out/new.gpkg",
    "detect": "detect {photos} --out out/found.csv",
    "doctor": "doctor",
    "demo": "demo --out out/demo",
}
OF_ONE_SIZE = ("doctor", "demo")


def city(root, copies):
    folder = root.absolute() / f"x{copies}"
    if not (folder / "facts.json").exists():
        maker = Path(__file__).with_name("city.py")
        subprocess.run([sys.executable, maker, folder, str(copies)], check=True)
    return folder


def reset(folder):
    shutil.rmtree(folder / "out", ignore_errors=True)
    (folder / "out").mkdir()
    shutil.copyfile(folder / "city.gpkg", folder / "s.gpkg")


def measure(command, folder, feed=None):
    """Seconds of CPU and on the clock, and megabytes at the peak."""
    with ExitStack() as stack:
        given = stack.enter_context((folder / feed).open()) if feed else subprocess.DEVNULL
        start = time.perf_counter()
        child = subprocess.Popen(command, cwd=folder, stdin=given, stdout=subprocess.PIPE)
        said = stack.enter_context(child).stdout.read()
        _, status, used = os.wait4(child.pid, 0)
        wall = time.perf_counter() - start
    if status or b'"ok":false' in said:
        sys.exit(f"{command} failed: {said[-500:].decode()}")
    return used.ru_utime + used.ru_stime, wall, used.ru_maxrss / 1024


def run(job, folder):
    facts = json.loads((folder / "facts.json").read_text(encoding="utf-8"))
    photos = shlex.join(map(str, sorted(folder.glob("photos/*"))))
    line, _, feed = JOBS[job].format(**facts, photos=photos).partition(" < ")
    reset(folder)
    return measure([*RAMPGAP, *shlex.split(line)], folder, feed)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--sizes", type=int, nargs="+", default=[1, 10])
    parser.add_argument("--only", nargs="+", default=list(JOBS), choices=JOBS, metavar="JOB")
    asked = parser.parse_args()
    folders = [city(asked.folder, copies) for copies in asked.sizes]
    heads = "".join(f" CPU at x{copies} | Wall | Memory |" for copies in asked.sizes)
    print(f"| Command |{heads}\n|---|{'---|' * 3 * len(folders)}")
    for job in asked.only:
        figures = [run(job, folder) for folder in folders[: 1 if job in OF_ONE_SIZE else None]]
        cells = "".join(f" {c:.1f} s | {wall:.1f} s | {mb:,.0f} MB |" for c, wall, mb in figures)
        print(f"| {job} |{cells}", flush=True)


if __name__ == "__main__":
    main()

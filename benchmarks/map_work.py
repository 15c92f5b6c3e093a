"""Time and memory of `intersections` and `locate` on Bend, and on ten Bends. Needs RAMPGAP_DATA."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import geopandas as gpd
import pandas as pd

BEND = Path(os.environ["RAMPGAP_DATA"]) / "bend"
STEP_DEG = 0.2


def ten_bends(folder):
    streets, sightings = (
        gpd.read_file(BEND / "streets.geojson"),
        pd.read_csv(BEND / "sightings.csv"),
    )
    copies = [streets.set_geometry(streets.translate(n * STEP_DEG)) for n in range(10)]
    pd.concat(copies).to_file(folder / "streets.geojson")
    copies = [
        sightings.assign(panorama=sightings.panorama + str(n), lon=sightings.lon + n * STEP_DEG)
        for n in range(10)
    ]
    pd.concat(copies).to_csv(folder / "sightings.csv", index=False)


def measure(name, *arguments):
    start = time.perf_counter()
    command = [sys.executable, "-I", "-m", "rampgap", "--json", *arguments]
    _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
    if status:
        sys.exit(f"{name} failed")
    print(
        f"{name:20}{time.perf_counter() - start:5.1f} s"
        f"{usage.ru_utime + usage.ru_stime:6.1f} s of CPU{usage.ru_maxrss / 1024:6.0f} MB"
    )


with tempfile.TemporaryDirectory() as temporary:
    scratch = Path(temporary)
    ten_bends(scratch)
    for command, file in ("intersections", "streets.geojson"), ("locate", "sightings.csv"):
        for size, folder in ("x1", BEND), ("x10", scratch):
            measure(
                f"{command} {size}",
                command,
                folder / file,
                "--out",
                scratch / f"{command}{size}.gpkg",
            )

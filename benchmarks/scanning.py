"""What a scan costs beside inference, and what latency costs it.

Needs RAMPGAP_DATA. The service is a Panoramax stand-in on loopback, in another process than the
scan. Give a number of intersections, such as 300 3000, for the scan's peak memory instead.
"""

import io
import os
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import pandas as pd
from PIL import Image

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from rampgap.imagery.town import TownOptions, make_town, streets
from rampgap.imagery.town import jpeg as rendered
from rampgap.survey import Imagery, scan
from support.replay import ReplayModel, replay_photos, with_sightings
from support.services import PanoramaxServer

DATA = Path(os.environ["RAMPGAP_DATA"])
INFERENCE_S = 0.25


def real_picture(width):
    with Image.open(DATA / "panoramas/geotagged/stra_1_1.jpg") as picture:
        picture.resize((width, width // 2)).save(file := io.BytesIO(), "JPEG", quality=80)
    return file.getvalue()


def measured_scan(places, imagery, seconds):
    with tempfile.TemporaryDirectory() as folder:
        os.environ["RAMPGAP_CACHE"] = folder
        wall, cpu = time.perf_counter(), time.process_time()
        summary = scan(places, imagery, Path(folder, "s.gpkg"), model=ReplayModel(seconds=seconds))
        wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
        size = summary.out.stat().st_size
    peak_kb = int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])
    return summary.panoramas, wall, cpu, size, peak_kb / 1e3


def city(junctions):
    """Towns of 50 junctions, side by side."""
    origins = [(-101.5 + n % 8 / 50, 42.2 + n // 8 / 50) for n in range(junctions // 50)]
    return [
        make_town(n, TownOptions(junctions=50, cars=0, origin=at)) for n, at in enumerate(origins)
    ]


def scan_apart(towns, imagery, seconds=0.0):
    lines = pd.concat(map(streets, towns), ignore_index=True)
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(measured_scan, lines, imagery, seconds).result()


def scan_service(towns, picture, seconds=0.0, latency=0.0):
    with PanoramaxServer(replay_photos(picture, towns), latency=latency) as server:
        return scan_apart(towns, Imagery("panoramax", server.url), seconds)


def overhead():
    count, _, cpu, size, _ = scan_service(city(100), real_picture(2048))
    print(
        f"Beside inference, {count} panoramas of 2048 px: {cpu / count * 1e3:.1f} ms of CPU and "
        f"{size / count / 1e3:.0f} kB of survey each"
    )


def latency():
    town, picture = make_town(1, TownOptions(junctions=12, cars=0)), real_picture(2048)
    count, remote, *_ = scan_service([town], picture, INFERENCE_S, latency=0.2)
    with tempfile.TemporaryDirectory() as folder:
        for view in town.views:
            tagged = Image.open(io.BytesIO(rendered(town, view, 32)))
            Image.open(io.BytesIO(picture)).save(
                file := io.BytesIO(), "JPEG", exif=tagged.getexif(), xmp=tagged.info["xmp"]
            )
            Path(folder, f"{view.name}.jpg").write_bytes(with_sightings(file.getvalue(), view))
        local_count, local, *_ = scan_apart(
            [town], Imagery("folder", images=Path(folder)), INFERENCE_S
        )
    print(
        f"At {INFERENCE_S} s of inference a panorama: {local:.1f} s for {local_count} local files, "
        f"{remote:.1f} s for {count} with 200 ms of latency ({remote / local - 1:+.0%})"
    )


def memory(junctions):
    count, _, cpu, _, peak_mb = scan_service(city(junctions), real_picture(512))
    print(
        f"{junctions} intersections, {count} panoramas of 512 px: peak {peak_mb:.0f} MB, "
        f"{cpu / count * 1e3:.1f} ms of CPU each"
    )


if __name__ == "__main__":
    if sys.argv[1:]:
        for size in sys.argv[1:]:
            memory(int(size))
    else:
        overhead()
        latency()

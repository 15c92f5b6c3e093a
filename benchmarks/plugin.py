"""What the plugin costs the QGIS desktop program: its start, Cancel, and pauses of its window.

Needs the QGIS that `make test` sets up.
"""

import compileall
import os
import subprocess
import sys
import tempfile
import time
from itertools import pairwise
from pathlib import Path


def launch():
    root = Path(__file__).resolve().parents[1]
    if "QGIS_PREFIX_PATH" not in os.environ:
        command = [root / "tools/in_env.sh", root / ".tools/qgis-3.44", "python", __file__]
        subprocess.run(command, env={**os.environ, "RAMPGAP_PYTHON": sys.executable}, check=True)
        return
    sys.path.insert(0, str(root / "tests"))
    from support.qgis_home import QgisHome, start_screen

    start_screen()
    with tempfile.TemporaryDirectory() as folder:
        home = QgisHome(Path(folder))
        compileall.compile_dir(home.unpack_plugin(), quiet=1)  # As after any first start.
        print(home.play(Path(__file__).resolve()), end="")


def measure():
    from qgis import utils
    from qgis.PyQt.QtCore import QTimer

    from support.desktop import click, pause, say, under_way

    def report(what, start):
        say(f"{what}: {1000 * (time.perf_counter() - start):.0f} ms")

    yield pause(2)
    start = time.perf_counter()
    assert utils.loadPlugin("rampgap")
    assert utils.startPlugin("rampgap")
    report("Added to QGIS's start", start)
    start = time.perf_counter()
    utils.plugins["rampgap"].show_dock()
    report("Opening the panel", start)

    dock = utils.plugins["rampgap"].dock
    yield from click(dock, "Try the sample town")
    yield lambda: under_way(dock)
    start = time.perf_counter()
    dock.runner.cancel()
    yield lambda: not dock.runner.running
    report("From Cancel until the engine has ended", start)

    beats, heart = [], QTimer()
    heart.timeout.connect(lambda: beats.append((time.perf_counter(), dock.runner.running)))
    heart.start(5)
    yield from click(dock, "Try the sample town")
    yield lambda: not dock.runner.running
    yield pause(1)
    assert dock.survey()
    for label, running in (("during a scan", True), ("while its layers are added", False)):
        gaps = [b[0] - a[0] for a, b in pairwise(beats) if b[1] == running]
        say(f"Longest pause of the window {label}: {1000 * max(gaps):.0f} ms")


if "RAMPGAP_SCENARIO_FOLDER" in os.environ:
    from support.desktop import play

    play(measure())
else:
    launch()

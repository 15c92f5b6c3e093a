"""CPU seconds of the main jobs as a Python call, a command, an algorithm and from the panel.

    python benchmarks/interfaces.py FOLDER [COPIES]

Needs Linux, RAMPGAP_DATA and the QGIS that `make test` sets up. FOLDER is that of `commands.py`.
In QGIS the engine's time is counted too, and the panel's ends when the map is drawn again.
"""

import compileall
import os
import subprocess
import sys
import tempfile
from pathlib import Path

# The name in `commands.py`: the Python call, the algorithm, and its parameters.
FEATURES = {
    "scan": (
        "scan(None, Imagery('folder', images=Path('photos'), poses=Path('poses.csv')), OUT)",
        "scan",
        {"SOURCE": 2, "IMAGES": "photos", "POSES": "poses.csv", "OUTPUT": "out/new.gpkg"},
    ),
    "intersections": (
        "find_intersections('streets.geojson', OUT)",
        "intersections",
        {"STREETS": "streets.geojson", "OUTPUT": "out/new.gpkg"},
    ),
    "prioritize": (
        "prioritize('s.gpkg', read_scheme('rules.json'))",
        "prioritise",
        {"SURVEY": "s.gpkg", "SCHEME": "rules.json"},
    ),
    "report": (
        "write_report('s.gpkg', 'out/plan.docx')",
        "report",
        {"SURVEY": "s.gpkg", "OUTPUT": "out/plan.docx"},
    ),
    "export, XLSX": (
        "export_survey('s.gpkg', 'out/ramps.xlsx')",
        "export",
        {"SURVEY": "s.gpkg", "OUTPUT": "out/ramps.xlsx"},
    ),
}
TIMED_CALL = """
import time
from pathlib import Path
from rampgap.survey import Imagery, read_scheme, {name}
OUT, start = 'out/new.gpkg', time.process_time()
{call}
print(time.process_time() - start)
"""


def cpu_of(process="self"):
    """With its children, whether they have ended or not."""
    ticks = Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()[11:15]
    lists = Path(f"/proc/{process}/task").glob("*/children")
    children = [child for file in lists for child in file.read_text().split()]
    return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK") + sum(map(cpu_of, children))


def in_qgis(folder):
    from commands import reset
    from qgis import processing, utils

    from support.desktop import drawn, pause, say

    yield pause(2)
    assert utils.loadPlugin("rampgap")
    assert utils.startPlugin("rampgap")
    utils.plugins["rampgap"].show_dock()
    dock = utils.plugins["rampgap"].dock
    for _, algorithm, given in FEATURES.values():
        paths = {key: str(folder / value) for key, value in given.items() if key != "SOURCE"}
        utils.iface.newProject()
        reset(folder)
        yield from drawn()
        start = cpu_of()
        processing.run(f"rampgap:{algorithm}", given | paths | {"LOAD": False})
        as_algorithm = cpu_of() - start

        reset(folder)
        dock.open_survey(str(folder / "s.gpkg"))
        yield from drawn()
        yield pause(3)
        start = cpu_of()
        dock.runner.start(algorithm, given | paths)
        yield lambda: not dock.runner.running
        yield from drawn()
        assert not dock.runner.errors, dock.runner.errors
        say(f"{as_algorithm:.1f} | {cpu_of() - start:.1f}")


def start_qgis():
    sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
    from support.qgis_home import QgisHome, start_screen

    start_screen()
    with tempfile.TemporaryDirectory() as scratch:
        home = QgisHome(Path(scratch))
        compileall.compile_dir(home.unpack_plugin(), quiet=1)
        print(home.play(Path(__file__).resolve()), end="")


def main(root, copies="1"):
    from commands import city, reset, run

    here, folder = Path(__file__).resolve(), city(Path(root), int(copies))
    project = here.parents[1]
    variables = {"RAMPGAP_PYTHON": sys.executable, "CITY": folder, "BENCHMARKS": here.parent}
    launcher = [project / "tools/in_env.sh", project / ".tools/qgis-3.44", "python", here]
    in_plugin = subprocess.check_output(launcher, env=os.environ | variables, text=True)
    print("| Job | Python | Command | Processing | Panel |\n|---|---|---|---|---|")
    for (job, (call, *_)), rest in zip(FEATURES.items(), in_plugin.splitlines(), strict=True):
        reset(folder)
        code = TIMED_CALL.format(name=call.partition("(")[0], call=call)
        called = float(subprocess.check_output([sys.executable, "-I", "-c", code], cwd=folder))
        print(f"| {job} | {called:.1f} | {run(job, folder)[0]:.1f} | {rest} |", flush=True)


if "RAMPGAP_SCENARIO_FOLDER" in os.environ:
    from support.desktop import play

    sys.path.append(os.environ["BENCHMARKS"])
    play(in_qgis(Path(os.environ["CITY"])))
elif "QGIS_PREFIX_PATH" in os.environ:
    start_qgis()
else:
    main(*sys.argv[1:])

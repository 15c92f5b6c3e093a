"""Ranking by access: against the exact optimum, and against the federal order.

python benchmarks/access.py optimum [TOWNS]
python benchmarks/access.py oradell RAMPGAP_OF_RELEASE_0_1_0

The second needs RAMPGAP_DATA.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import geopandas as gpd
import numpy as np

from rampgap.geo.planning.access.order import order_crossings
from rampgap.survey.plan.access import study_for
from rampgap.survey.reports.priorities import rules_of
from rampgap.survey.store.file import Survey

RAMPGAP = [sys.executable, "-I", "-m", "rampgap"]
DATA = Path(os.environ.get("RAMPGAP_DATA", ""))
PRICE = 6000


def run(*command):
    subprocess.run(command, check=True, capture_output=True)


def optimum(_, towns="200"):
    sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
    from support.walking import PlainSearch, RandomTown, first_year

    shares = []
    for seed in range(2000, 2000 + int(towns)):
        # Some have more closed crossings than the shortlist holds, some a larger budget.
        crossings, budget = [(12, 3), (12, 6), (21, 4), (14, 14)][seed % 4]
        town = RandomTown(seed, crossings=crossings)
        plain, closed = PlainSearch(town), set(np.flatnonzero(town.cost).tolist())
        today = plain.score(closed)
        if (best := plain.best_score(budget) - today) > 1e-9:
            orders = (order_crossings(town.trips, town.cost, known) for known in ([budget], []))
            built = (first_year(steps, town.cost, budget) for steps in orders)
            shares.append([(plain.score(closed - links) - today) / best for links in built])
    for name, share in zip(("budget known", "budget unknown"), np.array(shares).T, strict=True):
        print(
            f"{name}: {share.mean():.1%} of the optimum on average, {share.min():.1%} at worst; "
            f"{(share >= 0.95).sum()} of {len(share)} towns reach 95%"
        )


def oradell(folder, release):
    town = DATA / "oradell"
    layers = {"schools": "government", "libraries": "government"}
    layers |= {"parks": "public", "retails": "public"}
    common = [town / "ramp_audit.geojson", "--where=label_type != 'CurbRamp'", "--overwrite"]
    common += [f"--factor={factor}={town / name}.geojson" for name, factor in layers.items()]
    common += [f"--unit-cost={PRICE}", "--first-year=2031"]
    ours, theirs = folder / "access.gpkg", folder / "federal.gpkg"
    for ramps in (10, 20, 40, 82):
        money = ["prioritize", *common, f"--budget={ramps * PRICE}"]
        by_access = ["--method=access", f"--streets={town / 'streets.geojson'}", f"--out={ours}"]
        run(*RAMPGAP, *money, *by_access)
        run(release, *money, f"--out={theirs}")
        with Survey.open(ours) as survey:
            study = study_for(survey, rules_of(ours))
        (gain, freed), (their_gain, they_freed) = (first_year_of(study, f) for f in (ours, theirs))
        print(
            f"{ramps} ramps: {gain:.1%} of all trips against {their_gain:.1%} "
            f"({gain / their_gain:.1f} times); no longer cut off: {freed:,.0f} m against "
            f"{they_freed:,.0f} m"
        )


def first_year_of(study, file):
    curve = study.assess(gpd.read_file(file, layer="missing_ramps").set_index("id")).figures[
        "curve"
    ]
    today, after = curve[0], [row for row in curve if row["year"] == 2031][-1]
    return after["open_share"] - today["open_share"], today["cut_off"] - after["cut_off"]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        part = {"optimum": optimum, "oradell": oradell}[sys.argv[1]]
        part(Path(scratch), *sys.argv[2:])

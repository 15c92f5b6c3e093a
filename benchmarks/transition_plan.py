"""San Francisco's recorded gaps, from the inventory to a plan whose totals are checked.

Give a folder to keep the documents in. Needs RAMPGAP_DATA. The destinations and wards are made up.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from rampgap.geo.priority_scheme import read_scheme

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support.documents import check_plan

MONEY = {"unit_cost": 15_000, "budget": 4e6, "years": 8, "inflation_percent": 3, "currency": "$"}


def run(*arguments):
    command = [sys.executable, "-I", "-m", "rampgap", *map(str, arguments)]
    subprocess.run(command, check=True, capture_output=True)


def write_rules(folder, bounds):
    west, south, east, north = bounds
    spots = np.random.default_rng(0).uniform((west, south), (east, north), (200, 2))
    names = {"name": [f"Site {number}" for number in range(len(spots))]}
    gpd.GeoDataFrame(names, geometry=shapely.points(spots), crs=4326).to_file(folder / "sites.gpkg")
    edges = np.linspace(west - 0.01, east + 0.01, 12)
    wards = shapely.box(edges[:-1], south - 0.01, edges[1:], north + 0.01)
    names = {"name": [f"Ward {number}" for number in range(1, 12)]}
    gpd.GeoDataFrame(names, geometry=wards, crs=4326).to_file(folder / "wards.gpkg")
    rules = json.loads(read_scheme().to_json())
    rules["factors"][0]["layers"] = [{"path": "sites.gpkg"}]
    rules["districts"] = {"layers": [{"path": "wards.gpkg"}], "field": "name"}
    (folder / "rules.json").write_text(json.dumps(rules | {"programme": MONEY}), encoding="utf-8")
    return "--scheme", folder / "rules.json"


def san_francisco(folder):
    data = Path(os.environ["RAMPGAP_DATA"], "san_francisco")
    rows = pd.read_csv(data / "inventory.csv", dtype={"crpossible": str})
    rows = rows[(rows["crexist"] == 0) & rows["crpossible"].str.startswith("Y", na=False)]
    rows = rows.dropna(subset="xloc")
    spots = gpd.points_from_xy(rows["xloc"], rows["yloc"], crs=2227).to_crs(4326)
    gpd.GeoDataFrame({"id": rows["locid"].values}, geometry=spots).to_file(folder / "gaps.gpkg")
    survey, rules = folder / "city.gpkg", write_rules(folder, spots.total_bounds)
    print(f"San Francisco: {len(rows):,} gaps")
    streets = "--streets", data / "streets.geojson"
    run("prioritize", folder / "gaps.gpkg", *rules, *streets, "--out", survey)
    run("adopt", survey)
    run("stage", survey, "built", *(f"P{n}" for n in range(1, 40)), "--cost", 3e6)
    run("prioritize", survey)
    run("report", survey, "--out", folder / "plan.docx", "--city", "San Francisco")
    run("export", survey, "--out", folder / "ramps.csv")
    print(f"{check_plan(folder / 'plan.docx', folder / 'ramps.csv'):,} figures equal the export's")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        san_francisco(Path(sys.argv[1] if sys.argv[1:] else scratch))

"""Writes the inputs of `commands.py`: FOLDER COPIES. Needs RAMPGAP_DATA.

The city is Bend, moved east and repeated. In a third of its blocks the ramps that were sighted
count as missing, and its schools, parks and shops are Oradell's, repeated.
"""

import json
import os
import shutil
import sys
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
from PIL import Image

from rampgap.geo.priority_scheme import read_scheme, with_programme
from rampgap.model.records import Reading
from rampgap.survey import Survey, locate, merge, prioritize
from rampgap.survey.evidence import compress_band, store_pictures

DATA = Path(os.environ["RAMPGAP_DATA"])
RAMPS_A_YEAR, PRICE, FIRST_YEAR = 100, 6000, 2040
PHOTOS = 5
REVIEWED = 100
CROWD = 20_000


def offsets(copies):
    """Degrees east. A latitude of its own would bend each copy's bearings."""
    return 7.3 + 0.2 * np.arange(copies)


def repeated(layer, copies):
    moved = [layer.set_geometry(layer.translate(east)) for east in offsets(copies)]
    return pd.concat(moved, ignore_index=True)


def repeated_table(table, key, copies):
    moved = [
        table.assign(lon=(table["lon"] + east).round(7), **{key: table[key] + f"-{number}"})
        for number, east in enumerate(offsets(copies))
    ]
    return pd.concat(moved, ignore_index=True)


def write_tables(folder, copies):
    seen = pd.read_csv(DATA / "bend/sightings.csv")
    block = seen["lon"] // 0.004 + seen["lat"] // 0.003
    seen.loc[block % 3 == 0, "label"] = "missing_ramp"
    repeated_table(seen, "panorama", copies).to_csv(folder / "sightings.csv", index=False)
    records = repeated_table(pd.read_csv(DATA / "bend/inventory.csv"), "FacilityID", copies)
    records.to_csv(folder / "inventory.csv", index=False)
    records[::3].to_csv(folder / "audit.csv", index=False)
    streets = repeated(gpd.read_file(DATA / "bend/streets.geojson"), copies)
    streets.to_file(folder / "streets.geojson")
    return seen


def write_crowd(folder, copies):
    """Points in four square kilometers, however many they are."""
    least = np.array([offsets(1)[0] - 121.33, 44.05])
    spots = np.random.default_rng(0).uniform(
        least, np.add(least, (0.025, 0.018)), (CROWD * copies, 2)
    )
    pd.DataFrame(spots, columns=["lon", "lat"]).round(7).to_csv(folder / "crowd.csv", index=False)


def write_rules(folder, seen, copies):
    scheme = with_programme(
        read_scheme(), unit_cost=PRICE, budget=RAMPS_A_YEAR * PRICE * copies, first_year=FIRST_YEAR
    )
    rules = json.loads(scheme.to_json())
    centers = seen[["lon", "lat"]].sample(8, random_state=0).to_numpy()
    for number, name in (0, "schools"), (1, "parks"), (2, "retails"):
        places = gpd.read_file(DATA / f"oradell/{name}.geojson")[["geometry"]]
        town = [places.set_geometry(places.translate(*at - (-74.03, 40.955))) for at in centers]
        repeated(pd.concat(town), copies).to_file(folder / f"{name}.gpkg")
        rules["factors"][number]["layers"] = [{"path": f"{name}.gpkg"}]
    (folder / "rules.json").write_text(json.dumps(rules), encoding="utf-8")


def write_photos(folder, seen, count):
    """Real panoramas, said to be taken where some of Bend's were."""
    files = sorted([*DATA.glob("panoramas/unlabelled/*.jpg"), *DATA.glob("madison/**/*.jpg")])
    (folder / "photos").mkdir()
    names = [f"{number}.jpg" for number in range(count)]
    for name, file in zip(names, np.random.default_rng(0).permutation(files), strict=False):
        shutil.copyfile(file, folder / "photos" / name)
    poses = seen.drop_duplicates("panorama")[["lon", "lat", "heading"]][:count]
    poses = poses.assign(image=names, lon=poses["lon"] + offsets(1)[0])
    poses.to_csv(folder / "poses.csv", index=False)


def add_pictures(survey, findings):
    """A real band for the best view of each."""
    extent = (0.0, 78 / 180, 1.0, 138 / 180)
    with Image.open(DATA / "panoramas/geotagged/stra_1_1.jpg") as photo:
        band = compress_band(photo.resize((3072, 1536)).crop((0, 666, 3072, 1178)), extent)
    reading = Reading([], np.zeros((30, 180), np.uint8), extent)
    with survey.transaction():
        for panorama in findings["images"].str.split("; ").str[0]:
            store_pictures(survey, panorama, band, reading)


def write_requests(file, requests):
    file.write_text("".join(f"{json.dumps(each)}\n" for each in requests), encoding="utf-8")


def write_surveys(folder):
    """`city.gpkg` is ranked twice; `later.gpkg` is a copy of it with a verdict on each finding."""
    city = locate(folder / "sightings.csv", folder / "city.gpkg", places=folder / "streets.geojson")
    scheme = read_scheme(folder / "rules.json")
    prioritize(city.out, with_programme(scheme, unit_cost=2 * PRICE), scenario="Dear")
    prioritize(city.out, scheme, scenario="Usual")
    with Survey.open(city.out) as survey:
        ramps = survey.read("missing_ramps").sort_values("rank")
        first = ramps[ramps["year"] == FIRST_YEAR]
        add_pictures(survey, first)
    verdicts = ramps[["id"]].assign(verdict="confirmed", note="Seen on site")
    verdicts.to_csv(folder / "verdicts.csv", index=False)
    merge(shutil.copyfile(city.out, folder / "later.gpkg"), folder / "verdicts.csv")
    (folder / "packages.txt").write_text("\n".join(first["package"].unique()), encoding="utf-8")
    steps = [("item", {}), ("picture", {}), ("verdict", {"verdict": "confirmed"})]
    sitting = [
        {"op": op, "item": id_} | more for id_ in first["id"][:REVIEWED] for op, more in steps
    ]
    write_requests(folder / "sitting.jsonl", [{"op": "open"}, {"op": "queue"}, *sitting])
    judge_all = {"op": "verdicts", "items": ramps["id"].tolist(), "verdict": "unsure"}
    write_requests(folder / "judge.jsonl", [judge_all])
    spot = first.geometry.iloc[0]
    facts = {"lon": spot.x, "lat": spot.y, "year": FIRST_YEAR, "package": ramps["package"].iloc[-1]}
    (folder / "facts.json").write_text(json.dumps(facts | vars(city), default=str), "utf-8")


def main(folder, copies):
    folder.mkdir(parents=True)
    seen = write_tables(folder, copies)
    write_crowd(folder, copies)
    write_rules(folder, seen, copies)
    write_photos(folder, seen, PHOTOS * copies)
    write_surveys(folder)


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]))

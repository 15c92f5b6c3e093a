"""What "Train on my city" gains, and what it costs. Each part takes some minutes.

python benchmarks/city_training.py inventory   San Francisco's, from release 0.1.0's weights
python benchmarks/city_training.py inventory MODEL   the same from another, such as `default`
python benchmarks/city_training.py town        a rendered old town, from its inventory alone
python benchmarks/city_training.py real DIR    verdicts on real views; DIR is `rampgap evaluate`'s
python benchmarks/city_training.py cost        the time for 200 verdicts
"""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import san_francisco

from rampgap.geo.frame import LocalFrame
from rampgap.imagery.town import TownOptions, jpeg, make_town, marks, streets, truth
from rampgap.model.evaluation.scoring import match
from rampgap.model.networks.weights_file import load_model
from rampgap.model.optics.cameras import Sphere
from rampgap.model.registry import load_finder
from rampgap.model.training.labels import NOT_MISSING, NOT_RAMP, UNSURE, LabelledPicture, Mark
from rampgap.model.training.starter_data import FOLDS, read_starter_data
from rampgap.survey import Imagery, Survey, scan
from rampgap.survey.city.examples import Example, split_into_areas
from rampgap.survey.city.outcome import TrainingOutcome
from rampgap.survey.city.records import Inventory
from rampgap.survey.city.training import train_on_city
from rampgap.survey.city.trial import run_trial
from rampgap.survey.store.log.entries import Place
from rampgap.survey.store.verdicts import VerdictLog
from rampgap.vocabulary import MISSING_RAMP, RAMP

SURVEYED, UNSEEN = 10, 6
VERDICTS = 200
REJECTED = {MISSING_RAMP: NOT_MISSING, RAMP: NOT_RAMP}
PARK_MIDDLE_LON, APART_M = -122.3512, 20
"""Between two of the five intersections that hold its missing ramps."""


@contextmanager
def timed():
    wall, cpu = time.perf_counter(), time.process_time()
    yield
    print(f"Trained in {time.perf_counter() - wall:.0f} s ({time.process_time() - cpu:.0f} CPU-s)")


def read_all(model, pictures):
    finder = load_finder(model)
    return [finder.read([finder.prepare_as(p.load(), p.camera)])[0].sightings for p in pictures]


def report(title, pictures, before, after):
    print(title)
    for name, found in ("old", before), ("new", after):
        for label in RAMP, MISSING_RAMP:
            matches = match(pictures, found, label)
            figures = matches.figures().round(2).to_dict()
            print(f"  {name}, {matches.labels.sum()} labels of {label}: {figures}")


def inventory(folder, old=None):
    """Learns from the `train` photos and the city's records alone, and scans the `test` photos."""
    new = folder / "new.safetensors"
    if old is None:
        show = ["git", "show", "3ce4821:model/weights/default.safetensors"]
        old = folder / "old.safetensors"
        old.write_bytes(subprocess.check_output(show, cwd=Path(__file__).parent))
    rows = pd.read_csv(san_francisco.DATA / "inventory.csv").query("crexist == 1 and xloc > 0")
    points = gpd.points_from_xy(rows["xloc"], rows["yloc"], crs=2227)
    gpd.GeoDataFrame(geometry=points).to_file(records := folder / "ramps.gpkg")
    san_francisco.scan_part("train", survey := folder / "train.gpkg", old)
    with timed():
        print(train_on_city(new, survey=survey, inventory=Inventory(records), start=old))
    for name, model in ("old", old), ("new", new):
        san_francisco.scan_part("test", out := folder / f"{name}.gpkg", model)
        with Survey.open(out) as scanned:
            found = scanned.read("missing_ramps"), scanned.read("corners")
        shares = san_francisco.shares(san_francisco.outcomes("test", *found))
        print(name, {share: round(float(hits.mean()), 3) for share, hits in shares.items()})


def town(folder):
    plan = make_town(77, TownOptions(SURVEYED + UNSEEN, "old_town", gps_noise=0.3, tilt=0.5))
    (folder / "photos").mkdir()
    unseen = []
    for number, view in enumerate(plan.views):
        if view.junction.number < SURVEYED:
            (folder / "photos" / f"{view.name}.jpg").write_bytes(jpeg(plan, view))
        elif number % 2:
            marked = tuple(map(as_mark, marks(plan, view)))
            unseen.append(
                LabelledPicture(view.name, partial(bytes, jpeg(plan, view)), Sphere(), marked)
            )
    scan(streets(plan), Imagery("folder", images=folder / "photos"), folder / "survey.gpkg")
    ramps = truth(plan).query("label == 'ramp'")
    frame = LocalFrame.around(ramps)
    error = np.random.default_rng(0).normal(0, 0.5, (len(ramps), 2))
    frame.layer(frame.points(ramps) + error, built=["2020"] * len(ramps)).to_file(
        folder / "ramps.gpkg"
    )
    before = read_all("default", unseen)
    for start in "default", "backbone":
        with timed():
            outcome = train_on_city(
                folder / f"from {start}.safetensors",
                survey=folder / "survey.gpkg",
                inventory=Inventory(folder / "ramps.gpkg"),
                start=start,
                pictures=100,
            )
        print(outcome)
        title = f"{len(unseen)} whole panoramas of other junctions"
        report(title, unseen, before, read_all(outcome.out, unseen))


def as_mark(mark):
    label = RAMP if mark.end.has_ramp else MISSING_RAMP
    return Mark(mark.x, mark.y, UNSURE if mark.hidden or mark.range_m > 20 else label)


def real(folder, evaluated):
    """The first fold's model saw none of its areas. Half of Highland Park is held out in turn."""
    data, old = Path(os.environ["RAMPGAP_DATA"]), Path(evaluated) / "fold0.safetensors"
    labels = pd.read_csv(data / "views" / "labels.csv")
    places = labels.groupby("image")[["lon", "lat"]].mean()
    audited = [p for p in read_starter_data(data).audited if p.areas & FOLDS[0]]
    audited = [picture for picture in audited if picture.name in places.index]
    found = dict(zip(audited, read_all(old, audited), strict=True))
    park = [picture.name for picture in audited if "Highland Park" in picture.areas]
    east_m = (places["lon"][park] - PARK_MIDDLE_LON) * 75_500
    for half, beyond_m in ("east", east_m), ("west", -east_m):
        unseen = [p for p in audited if beyond_m.get(p.name, -np.inf) >= 0]
        reviewed = {p: found[p] for p in audited if beyond_m.get(p.name, -np.inf) < -APART_M}
        examples = as_examples(with_verdicts(reviewed), places)
        trial = run_trial(examples, load_model(old))
        trial.model.save(new := folder / f"{half}.safetensors")
        verdicts = sum(len(example.picture.marks) for example in examples)
        print(TrainingOutcome(new, verdicts, len(examples), trial.comparisons))
        before, after = [found[picture] for picture in unseen], read_all(new, unseen)
        report(f"{len(unseen)} audited views of the {half}", unseen, before, after)


def with_verdicts(found):
    """The best findings of either kind, each judged as the auditors' labels say."""
    queue = [(one, picture) for picture in found for one in found[picture] if one.label in REJECTED]
    verdicts = {}
    for one, picture in sorted(queue, key=lambda pair: -pair[0].score)[:VERDICTS]:
        right = match([picture], [[one]], one.label).hits.any()
        mark = Mark(one.x, one.y, one.label if right else REJECTED[one.label])
        verdicts[picture] = (*verdicts.get(picture, ()), mark)
    return [replace(p, marks=marked, complete=False) for p, marked in verdicts.items()]


def as_examples(pictures, places):
    places = places.loc[[picture.name for picture in pictures]]
    sites, areas, nearby = split_into_areas(places["lon"], places["lat"])
    return [
        Example(replace(picture, areas=near), site, area, picture.marks)
        for picture, near, site, area in zip(pictures, nearby, sites, areas, strict=True)
    ]


def cost(folder):
    """The time does not depend on what the pictures show, so colored blobs stand for ramps."""
    sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
    from support.surveys import scanned_survey

    path = scanned_survey(folder, town=make_town(7, TownOptions(36, missing_share=0.9)))
    with Survey.open(path) as survey, survey.transaction():
        for number, id_ in enumerate(survey.read("missing_ramps")["id"][:VERDICTS]):
            verdict = "confirmed" if number % 3 else "rejected"
            VerdictLog(survey).judge(Place("missing_ramps", id_), verdict)
    with timed():
        outcome = train_on_city(folder / "new.safetensors", survey=path, pictures=300)
    print(f"{outcome.labels} verdicts, {outcome.pictures} pictures")


if __name__ == "__main__":
    name, *arguments = sys.argv[1:] or ["town"]
    with tempfile.TemporaryDirectory() as scratch:
        parts = {"inventory": inventory, "town": town, "real": real, "cost": cost}
        parts[name](Path(scratch), *arguments)

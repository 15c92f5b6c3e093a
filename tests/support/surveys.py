"""Real surveys of a rendered town's plan, scanned without torch."""

from pathlib import Path

import pandas as pd

from rampgap.imagery.town import TownOptions, make_town, streets
from rampgap.survey import Imagery, Survey, scan
from support.blobs import BlobModel, write_blob_photos

TOWN = make_town(7, TownOptions(junctions=4, cars=0))

_RESULT = ("intersections", "corners", "ramps", "missing_ramps", "clusters")


def scanned_survey(folder: Path, model=None, town=TOWN, **options) -> Path:
    """Scan into `folder/survey.gpkg`. Call it again, say with another model, to re-scan."""
    photos = folder / "photos"
    if not photos.exists():
        write_blob_photos(town, photos)
    imagery = Imagery("folder", images=photos)
    return scan(
        streets(town), imagery, folder / "survey.gpkg", model=model or BlobModel(), **options
    ).out


def contents(path):
    """All that a scan arrives at, whatever the order of its work."""
    with Survey.open(path) as survey:
        tables = {name: survey.read(name) for name in _RESULT}
        used = survey.read("panoramas", used=True)
        tables["panoramas"] = used.drop(columns=["collection"])
        tables["pictures"] = survey.read("pictures", id=used["id"])
        sightings = survey.read("sightings", panorama=used["id"])
    tables = {name: frame.sort_values("id", ignore_index=True) for name, frame in tables.items()}
    return tables | {"sightings": sightings.sort_values(["panorama", "x"], ignore_index=True)}


def assert_same_result(path, other):
    ours, theirs = contents(path), contents(other)
    assert len(ours["missing_ramps"]) > 0
    for name in ours:
        pd.testing.assert_frame_equal(ours[name], theirs[name], check_exact=True, obj=name)

import io
import shutil
from dataclasses import replace
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
from PIL import Image

from rampgap.errors import InputError, ServiceError
from rampgap.geo.arrays import nearest
from rampgap.geo.frame import LocalFrame
from rampgap.imagery.town import TownOptions, make_town, marks, truth
from rampgap.model.networks.weights_file import load_model
from rampgap.model.optics.cameras import Sphere
from rampgap.model.records import Sighting
from rampgap.model.registry import model_info, model_path
from rampgap.model.training.context.siamese import Schedule
from rampgap.model.training.detector import DetectorSchedule
from rampgap.model.training.labels import NOT_MISSING, NOT_RAMP, UNSURE, LabelledPicture, Mark
from rampgap.model.training.trainer import Recipe
from rampgap.survey import Survey
from rampgap.survey.city import trial
from rampgap.survey.city.examples import AREAS, Example, split_into_areas
from rampgap.survey.city.from_inventory import inventory_marks
from rampgap.survey.city.from_sidewalk import sidewalk_labels
from rampgap.survey.city.from_verdicts import verdict_marks
from rampgap.survey.city.listing import read_listing
from rampgap.survey.city.outcome import ModelComparison, TrainingOutcome
from rampgap.survey.city.records import Inventory, built_by
from rampgap.survey.city.training import gather, train_on_city
from rampgap.survey.city.trial import compare
from rampgap.survey.store.log.entries import Place
from rampgap.survey.store.verdicts import VerdictLog
from rampgap.vocabulary import MISSING_RAMP, RAMP
from support.blobs import BlobModel, blob_photos
from support.loopback import closed_port_url
from support.services import TOKEN, MapillaryServer, PanoramaxServer
from support.surveys import scanned_survey

TOWN = make_town(7, TownOptions(junctions=9, cars=0))
TRUTH = truth(TOWN)
RAMPS = TRUTH[TRUTH["label"] == RAMP].reset_index(drop=True)
FRAME = LocalFrame.around(TRUTH)


@pytest.fixture(scope="module")
def scanned(tmp_path_factory):
    return scanned_survey(tmp_path_factory.mktemp("city"), town=TOWN)


@pytest.fixture
def survey(scanned, tmp_path):
    return Path(shutil.copy(scanned, tmp_path))


def judge(path, layer, verdicts):
    with Survey.open(path) as survey, survey.transaction():
        ids = survey.read(layer, ["id"])["id"].tolist()
        for id_, verdict in zip(ids, verdicts, strict=False):
            VerdictLog(survey).judge(Place(layer, id_), verdict, "a reason")
    return ids


def inventory(folder, xy=None, **columns):
    xy = FRAME.points(RAMPS) if xy is None else xy
    FRAME.layer(xy, **columns).to_crs(32614).to_file(folder / "ramps.gpkg")
    return Inventory(folder / "ramps.gpkg")


def listed(path, records):
    with Survey.open(path) as survey:
        return inventory_marks(survey, read_listing(survey, records))


def share_on_blobs(examples, label):
    """Of the marks of that label, those that lie on a blob of its color."""
    hits = []
    for example in examples:
        image = Image.open(io.BytesIO(example.picture.load()))
        for mark in example.picture.marks:
            if mark.label == label:
                at = int(mark.x * (image.width - 1)), int(mark.y * (image.height - 1))
                hits.append(image.getpixel(at)[int(label == RAMP)] > 180)
    assert len(hits) >= 20
    return np.mean(hits)


def test_verdicts_become_marks_on_the_surveys_own_pictures(survey):
    judge(survey, "missing_ramps", ["confirmed"] * 99)
    judge(survey, "ramps", ["confirmed"] * 99)
    given = gather(survey)
    examples, origin = given.examples, given.origin
    assert given.places == len(TRUTH)
    assert origin == "verdicts on the pictures of survey.gpkg (folder)"
    assert min(share_on_blobs(examples, label) for label in (RAMP, MISSING_RAMP)) > 0.98
    assert {example.area for example in examples} == set(AREAS)
    assert len(gather(survey, pictures=50).examples) == 50


def test_what_each_verdict_teaches(survey):
    missing = judge(survey, "missing_ramps", ["confirmed", "rejected", "not_required", "unsure"])
    ramps = judge(survey, "ramps", ["confirmed", "rejected", "confirmed"])
    with Survey.open(survey) as opened:
        with opened.transaction():
            VerdictLog(opened).undo()
        taught = verdict_marks(opened).groupby("place")["label"].first().to_dict()
    labels = [MISSING_RAMP, NOT_MISSING, UNSURE, UNSURE, RAMP, NOT_RAMP]
    assert taught == dict(zip(missing[:4] + ramps[:2], labels, strict=True))


def test_a_moved_point_is_marked_where_the_reviewer_put_it(survey):
    id_ = judge(survey, "missing_ramps", ["confirmed"])[0]
    view = TOWN.views[0]
    mark = min(marks(TOWN, view), key=lambda mark: mark.range_m)
    with Survey.open(survey) as opened:
        with opened.transaction():
            VerdictLog(opened).move(Place("missing_ramps", id_), mark.end.lon, mark.end.lat)
        [taught] = verdict_marks(opened).itertuples()
    view = next(view for view in TOWN.views if f"{view.name}.jpg" == taught.panorama)
    true = next(each for each in marks(TOWN, view) if each.end == mark.end)
    assert (taught.x, taught.y) == pytest.approx((true.x, true.y), abs=0.005)


def test_a_verdict_says_nothing_of_later_pictures(survey):
    judge(survey, "missing_ramps", ["confirmed"])
    with Survey.open(survey) as opened:
        opened.query("UPDATE panoramas SET captured = '2199-01-01T00:00:00Z'")
        assert verdict_marks(opened).empty


@pytest.mark.parametrize(
    ("missing", "ramps", "message"),
    [
        ([], [], "Only 0 labels"),
        (["confirmed", "rejected"] * 9, [], "Only 18 labels .* needs 40"),
        (["unsure"] * 99, ["unsure"] * 99, "Only 0 labels"),
        (["confirmed"] * 3, ["confirmed"] * 99, "of one kind"),
        (["rejected"] * 99, ["rejected"] * 99, "of one kind"),
    ],
)
def test_labels_that_cannot_teach_are_refused(survey, missing, ramps, message):
    judge(survey, "missing_ramps", missing)
    judge(survey, "ramps", ramps)
    with pytest.raises(InputError, match=message):
        gather(survey)


@pytest.mark.parametrize(("scatter", "shift"), [(0.5, (0, 0)), (0.5, (2.5, -1.5)), (2.5, (0, 0))])
def test_an_inexact_inventory_is_marked_on_the_ramps(survey, tmp_path, scatter, shift):
    error = np.random.default_rng(0).normal(0, scatter, (len(RAMPS), 2)) + shift
    given = gather(survey, inventory(tmp_path, FRAME.points(RAMPS) + error))
    assert given.origin.startswith("a ramp inventory on")
    assert share_on_blobs(given.examples, RAMP) > 0.97
    assert not any(example.judged for example in given.examples)


def test_ramps_that_the_model_never_saw_are_marked_too(tmp_path):
    blind = scanned_survey(tmp_path, BlobModel(blind_to=RAMP), TOWN)
    assert share_on_blobs(gather(blind, inventory(tmp_path)).examples, RAMP) > 0.9


@pytest.mark.parametrize(
    ("built", "taught"), [("2026-02-01", False), ("2025", False), ("", False), ("2024", True)]
)
def test_a_ramp_that_may_be_newer_than_the_picture_is_not_taught(survey, tmp_path, built, taught):
    dates = np.where(TRUTH["label"] == RAMP, "2001-05-04", built)
    found = listed(survey, inventory(tmp_path, FRAME.points(TRUTH), InstallDate=dates))
    found = found[found["label"] == RAMP]
    labels = TRUTH["label"][nearest(FRAME.xy(found["lon"], found["lat"]), FRAME.points(TRUTH))[0]]
    assert set(labels) == ({RAMP, MISSING_RAMP} if taught else {RAMP})


def test_an_inventory_of_one_district_says_nothing_of_the_others(survey, tmp_path):
    district = RAMPS[RAMPS["junction"] < 5]
    found = listed(survey, inventory(tmp_path, FRAME.points(district)))
    assert set(found["label"]) >= {RAMP}
    assert not found["label"].isin([NOT_RAMP, MISSING_RAMP]).any()
    assert nearest(FRAME.xy(found["lon"], found["lat"]), FRAME.points(district))[1].max() < 30


@pytest.mark.parametrize(
    ("misplace", "message"),
    [
        (lambda xy: xy + np.array([9000, 0]), r"Only 0 of .* in sight .* nearest is 8,\d+ m"),
        (lambda xy: xy + np.array([6, 6]), "about 8 m NE of the ramps"),
        (
            lambda xy: pd.DataFrame(xy).groupby(RAMPS["junction"]).transform("mean").to_numpy(),
            "middle of their",
        ),
        (lambda xy: xy + np.random.default_rng(0).normal(0, 14, xy.shape), "at a street corner"),
    ],
)
def test_an_inventory_in_the_wrong_place_is_refused(survey, tmp_path, misplace, message):
    with pytest.raises(InputError, match=message):
        gather(survey, inventory(tmp_path, misplace(FRAME.points(RAMPS))))


@pytest.mark.parametrize(
    "values",
    [
        [2019, 0],
        [2019.0, np.nan],
        ["12/31/2019", None],
        pd.to_datetime(["2019-12-31", "1899-12-30"]),
    ],
)
def test_dates_as_inventories_hold_them(values):
    records = gpd.GeoDataFrame({"YEAR_BUILT": values}, geometry=RAMPS.geometry[:2])
    assert built_by(records, None).tolist() == [pd.Timestamp("2019-12-31", tz="UTC"), pd.NaT]
    with pytest.raises(InputError, match=r"no field 'made'.*YEAR_BUILT"):
        built_by(records, "made")


@pytest.mark.parametrize("seed", range(5))
def test_no_place_is_learnt_from_near_where_it_is_scored(seed):
    xy = np.random.default_rng(seed).uniform(0, (300, 900), (200, 2))
    _, areas, nearby = split_into_areas(*FRAME.lonlat(xy))
    for area in AREAS:
        scored, learnt = np.equal(areas, area), np.array([area not in near for near in nearby])
        assert 55 < scored.sum() < 80
        assert nearest(xy[learnt], xy[scored])[1].min() > 44


def test_labels_in_one_place_are_refused():
    with pytest.raises(InputError, match="only 1 intersections"):
        split_into_areas(*FRAME.lonlat(np.random.default_rng(0).uniform(0, 20, (99, 2))))


def export(source):
    rows = [
        {
            "label_type": "CurbRamp" if mark.end.has_ramp else "NoCurbRamp",
            **{"pano_id": str(1000 + number), "pano_source": source},
            **{"pano_x": round(mark.x * 8000), "pano_y": round(mark.y * 4000)},
            **{"pano_width": 8000, "pano_height": 4000, "agree_count": 1, "disagree_count": 0},
            **{"latitude": mark.end.lat, "longitude": mark.end.lon},
        }
        for number, view in list(enumerate(TOWN.views))[::3]
        for mark in marks(TOWN, view)
        if mark.range_m < 15 and not mark.hidden
    ]
    return pd.DataFrame(rows)


@pytest.mark.filterwarnings("ignore:Column names longer", "ignore:Normalized/laundered")
@pytest.mark.parametrize(
    ("source", "serve", "suffix"),
    [("mapillary", MapillaryServer, "csv"), ("panoramax", PanoramaxServer, "shp")],
)
def test_project_sidewalk_labels_land_on_their_images(
    tmp_path, monkeypatch, caplog, source, serve, suffix
):
    monkeypatch.setenv("MAPILLARY_TOKEN", TOKEN)
    rows, path = pd.concat([export(source), export("gsv")]), tmp_path / f"labels.{suffix}"
    if suffix == "csv":
        rows.to_csv(path, index=False)
    else:
        points = gpd.points_from_xy(rows["longitude"], rows["latitude"], crs=4326)
        gpd.GeoDataFrame(rows, geometry=points).to_file(path)
    with serve(blob_photos(TOWN)[1:]) as server:
        given = gather(None, sidewalk=path, url=server.url)
    examples, origin = given.examples, given.origin
    assert origin == f"Project Sidewalk labels on {source.capitalize()}"
    assert share_on_blobs(examples, RAMP) == share_on_blobs(examples, MISSING_RAMP) == 1
    assert "1 of " in caplog.text


@pytest.mark.parametrize("votes", [{}, {"agree_count": "nAgree", "disagree_count": "nDisagree"}])
def test_votes_against_a_sidewalk_label_count(tmp_path, votes):
    rows = export("panoramax")[:4].assign(label_type="CurbRamp", disagree_count=[0, 1, 2, 3])
    rows.rename(columns=votes).to_csv(tmp_path / "labels.csv")
    taught = sidewalk_labels(tmp_path / "labels.csv").marks["label"]
    assert taught.tolist() == [RAMP, RAMP, UNSURE, NOT_RAMP]


@pytest.mark.parametrize(
    ("rows", "error", "message"),
    [
        (export("gsv"), InputError, "Google's may not be used"),
        (export("panoramax").drop(columns="pano_x"), InputError, "no column 'pano_x'"),
        (export("panoramax").assign(pano_y="low"), InputError, "'low' is not a number"),
        (export("panoramax").assign(label_type="CurbRamp"), InputError, "of one kind"),
        (export("panoramax"), ServiceError, "Panoramax"),
    ],
)
def test_an_unusable_sidewalk_export_is_refused(tmp_path, rows, error, message):
    rows.to_csv(tmp_path / "labels.csv")
    with pytest.raises(error, match=message):
        gather(None, sidewalk=tmp_path / "labels.csv", url=closed_port_url())


def test_a_model_is_never_overwritten(survey, tmp_path):
    (old := tmp_path / "old.safetensors").write_text("precious")
    with pytest.raises(InputError, match="never overwritten"):
        train_on_city(old, survey=survey)
    assert old.read_text() == "precious"


def test_only_a_clearly_better_model_is_recommended():
    better = ModelComparison(MISSING_RAMP, 0.6, 0.7, 0.03, 0.17)
    lucky, worse = replace(better, gain_low=-0.02), ModelComparison(RAMP, 0.8, 0.7, -0.2, 0.0)
    cases = [better], [lucky], [better, worse], []
    outcomes = [
        TrainingOutcome(Path("new.safetensors"), 50, 60, comparisons) for comparisons in cases
    ]
    assert [outcome.recommended for outcome in outcomes] == [True, False, False, False]
    assert "keep the old one" in str(outcomes[1])


def test_a_model_from_the_bare_backbone_must_prove_itself_on_missing_ramps():
    ramps, missing = (
        ModelComparison(label, 0.7, 0.8, 0.05, 0.15) for label in (RAMP, MISSING_RAMP)
    )
    untested, tested = (
        TrainingOutcome(Path(), 50, 50, c, afresh=True) for c in ([ramps], [missing, ramps])
    )
    assert (untested.recommended, tested.recommended) == (False, True)
    assert ["too few are labeled" in str(each) for each in (untested, tested)] == [True, False]


def seen(label, x, score):
    return Sighting(x, 0.6, label, score, True, 0.5, np.zeros(1))


def test_the_models_of_two_areas_need_not_score_on_one_scale():
    marked = Mark(0.2, 0.6, MISSING_RAMP), Mark(0.4, 0.6, NOT_MISSING)
    picture = LabelledPicture("", bytes, Sphere(), marked, complete=False)
    examples = [Example(picture, site, AREAS[site // 6], marked) for site in range(12)]
    high, low = ([seen(MISSING_RAMP, 0.2, s), seen(MISSING_RAMP, 0.4, s / 2)] for s in (0.9, 0.2))
    [missing] = compare(examples, [high] * 12, [high] * 6 + [low] * 6)
    assert missing.old_ap == missing.new_ap == 1


def test_a_rejected_missing_ramp_counts_only_against_missing_ramps():
    labels = (MISSING_RAMP, NOT_MISSING, RAMP)
    marked = tuple(Mark(x, 0.6, label) for x, label in zip((0.2, 0.4, 0.6), labels, strict=True))
    picture = LabelledPicture("", bytes, Sphere(), marked, complete=False)
    examples = [Example(picture, site, AREAS[0], marked) for site in range(12)]
    both = [seen(MISSING_RAMP, 0.2, 0.8), seen(RAMP, 0.6, 0.8), seen(RAMP, 0.4, 0.9)]
    missing, ramps = compare(examples, [[*both, seen(MISSING_RAMP, 0.4, 0.9)]] * 12, [both] * 12)
    assert missing.old_ap < 0.5 < missing.gain_low
    assert missing.new_ap == ramps.old_ap == ramps.new_ap == 1


def test_training_from_labels_to_a_model_file(survey, tmp_path, monkeypatch):
    brief = Recipe(
        1,
        1,
        negatives=1,
        detector=DetectorSchedule(steps=12),
        context=Schedule(epochs=1, samples=32, mined=0),
    )
    monkeypatch.setattr(trial, "FURTHER", brief)
    out, records = tmp_path / "models" / "ours.safetensors", inventory(tmp_path)

    def cancel(stage, done, total):
        if stage == "Reading pictures":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train_on_city(out, survey=survey, inventory=records, pictures=30, progress=cancel)
    assert not any(out.parent.iterdir())

    outcome = train_on_city(out, survey=survey, inventory=records, pictures=30)
    assert not outcome.comparisons  # Nobody labeled a spot, and so few corners prove nothing.
    assert not outcome.recommended
    new, old = model_info(out), model_info()
    assert new.name == "ours"
    assert new.trained_on.endswith(
        "; then a ramp inventory on the pictures of survey.gpkg (folder)"
    )
    weights = [
        load_model(model_path(name)).networks.detector.score.weight for name in (out, "default")
    ]
    assert 0 < (weights[0] - weights[1]).abs().max() < 0.1
    assert new.thresholds == old.thresholds

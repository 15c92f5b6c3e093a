"""An inventory as weak labels, and as the judge of a model, corner by corner."""

import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from rampgap.errors import InputError
from rampgap.geo.arrays import nearest
from rampgap.geo.frame import LocalFrame
from rampgap.imagery.town import TownOptions, make_town, truth
from rampgap.model.records import Sighting
from rampgap.model.training.labels import NOT_MISSING, NOT_RAMP
from rampgap.survey import Survey
from rampgap.survey.city.examples import CORNER
from rampgap.survey.city.from_inventory import inventory_marks
from rampgap.survey.city.listing import BARE, read_listing
from rampgap.survey.city.outcome import CornerComparison, CornerShares, TrainingOutcome
from rampgap.survey.city.records import Inventory
from rampgap.survey.city.training import gather
from rampgap.survey.store.log.entries import Place
from rampgap.survey.store.verdicts import VerdictLog
from rampgap.vocabulary import MISSING_RAMP, RAMP
from support.surveys import scanned_survey

TOWN = make_town(3, TownOptions(junctions=16, cars=0, missing_share=0.5))
TRUTH = truth(TOWN)
FRAME = LocalFrame.around(TRUTH)
RAMPS = FRAME.points(TRUTH[TRUTH["label"] == RAMP])
LOOSE = RAMPS + np.random.default_rng(0).normal(0, 2, RAMPS.shape)
THRESHOLDS = {RAMP: 0.5, MISSING_RAMP: 0.5}


@pytest.fixture(scope="module")
def scanned(tmp_path_factory):
    return scanned_survey(tmp_path_factory.mktemp("corners"), town=TOWN)


@pytest.fixture
def survey(scanned, tmp_path):
    with Survey.open(shutil.copy(scanned, tmp_path)) as opened:
        yield opened


@pytest.fixture(scope="module")
def given(scanned):
    return gather(scanned, inventory(scanned.parent, LOOSE))


def inventory(folder, xy, **columns):
    FRAME.layer(xy, **columns).to_file(folder / "ramps.gpkg")
    return Inventory(folder / "ramps.gpkg")


def taught(survey, xy=LOOSE, **columns):
    """The marks, each with what is truly there."""
    listing = read_listing(survey, inventory(survey.path.parent, xy, **columns))
    marks = inventory_marks(survey, listing)
    there, _ = nearest(FRAME.xy(marks["lon"], marks["lat"]), FRAME.points(TRUTH))
    return marks.assign(truth=TRUTH["label"].to_numpy()[there])


def test_loose_records_teach_both_ramps_and_missing_ramps(survey):
    marks = taught(survey)
    for label in RAMP, MISSING_RAMP:
        there = marks["truth"][marks["label"] == label]
        assert len(there) > 40
        assert (there == label).mean() > 0.97


def test_the_corners_to_look_at_do_not_depend_on_the_sightings(survey):
    def corners():
        return taught(survey).query("label == @CORNER")[["panorama", "place", "rank"]].to_numpy()

    before = corners()
    survey.query("DELETE FROM sightings WHERE label = ?", MISSING_RAMP)
    assert len(before) > 50
    assert (corners() == before).all()
    assert set(taught(survey)["label"]) >= {CORNER, RAMP}


@pytest.mark.parametrize(("score", "teaches"), [(0.3, MISSING_RAMP), (0.6, NOT_RAMP), (0.9, None)])
def test_a_ramp_seen_at_a_bare_corner_is_corrected_unless_it_is_plain(survey, score, teaches):
    survey.query(
        "UPDATE sightings SET label = ?, score = ? WHERE label = ?", RAMP, score, MISSING_RAMP
    )
    labels = set(taught(survey).query("truth == @MISSING_RAMP")["label"])
    assert labels & {MISSING_RAMP, NOT_RAMP} == ({teaches} if teaches else set())


@pytest.mark.parametrize(("built", "corrected"), [("", False), ("2001", True), ("2199", False)])
def test_only_a_date_lets_a_record_overrule_a_plain_gap(survey, built, corrected):
    everywhere = FRAME.points(TRUTH)
    marks = taught(survey, everywhere, built=np.where(TRUTH["label"] == RAMP, "2001", built))
    assert (marks["label"] == NOT_MISSING).any() == corrected


def test_an_inventory_that_omits_ramps_calls_no_corner_bare(survey, caplog):
    marks = taught(survey, LOOSE[np.random.default_rng(0).random(len(LOOSE)) < 0.35])
    assert not marks["label"].isin([MISSING_RAMP, NOT_RAMP]).any()
    assert "omits many ramps" in caplog.text


def test_a_corner_that_needs_no_ramp_is_not_taught_as_bare(survey):
    records = inventory(survey.path.parent, LOOSE)
    assert (read_listing(survey, records).corners["listed"] == BARE).any()
    with survey.transaction():
        for id_ in survey.read("missing_ramps")["id"]:
            VerdictLog(survey).judge(Place("missing_ramps", id_), "not_required", "private")
    listing = read_listing(survey, records)
    assert BARE not in set(listing.corners["listed"][listing.views["corner"]])


def test_ramps_that_are_all_newer_than_the_pictures_are_refused(survey):
    with pytest.raises(InputError, match="after its ramps were built"):
        taught(survey, FRAME.points(TRUTH), built=["2199"] * len(TRUTH))


def test_a_scan_that_saw_nothing_leaves_the_records_own_spots(survey):
    survey.query("DELETE FROM sightings")
    assert set(taught(survey, RAMPS)["label"]) == {CORNER, RAMP}


def test_a_survey_without_streets_has_corners_to_learn_from(survey):
    for table in "intersections", "given_corners", "crossing_ends":
        survey.query(f"DELETE FROM {table}")
    given = gather(survey.path, inventory(survey.path.parent, LOOSE))
    right = findings(given, ramp=(RAMP, 0.9), missing_ramp=(MISSING_RAMP, 0.9))
    assert rehearsed(given, right, right)[0].corners.old.found > 0.5


def findings(given, **scores):
    """A model that sees each taught mark as the label that `scores` gives it, so strongly."""
    return [
        [
            Sighting(mark.x, mark.y, *scores[mark.label], True, 0.5, np.zeros(1))
            for mark in example.picture.marks
            if mark.label in scores
        ]
        for example in given.examples
    ]


def rehearsed(given, before, after):
    corners, thresholds = given.rehearsal.compare(
        given.examples, before, THRESHOLDS, after, THRESHOLDS
    )
    return TrainingOutcome(Path(), 0, 0, [], corners=corners), thresholds


def test_a_model_that_takes_bare_curb_for_ramps_is_not_recommended(given):
    timid = findings(given, ramp=(RAMP, 0.4), missing_ramp=(MISSING_RAMP, 0.9))
    ruined = findings(given, ramp=(RAMP, 0.99), missing_ramp=(RAMP, 0.99))
    outcome, _ = rehearsed(given, timid, ruined)
    old, new = outcome.corners.old, outcome.corners.new
    assert new.settled > old.settled
    assert old.found > 0.8 > 0.1 > new.found
    assert not outcome.recommended


def test_a_timid_model_gains_from_a_threshold_that_suits_the_city(given):
    timid = findings(given, ramp=(RAMP, 0.9), missing_ramp=(MISSING_RAMP, 0.15))
    outcome, thresholds = rehearsed(given, timid, timid)
    assert thresholds[MISSING_RAMP] < 0.3
    assert outcome.corners.new.found > 0.8 > 0.2 > outcome.corners.old.found
    assert outcome.recommended


def test_no_gain_makes_up_for_bare_corners_that_read_as_fine():
    old = CornerShares(found=0.3, cleared=0.05, alarms=0.1, settled=0.4)
    better = replace(old, alarms=0.0, settled=0.9)
    models = better, replace(better, cleared=0.1), replace(better, found=0.2)
    outcomes = [
        TrainingOutcome(Path(), 0, 0, [], corners=CornerComparison(50, 90, old, new, 0.1, 0.5))
        for new in models
    ]
    assert [outcome.recommended for outcome in outcomes] == [True, False, False]
    assert "reports 0% (old: 10%) and calls 90% fine" in str(outcomes[0])

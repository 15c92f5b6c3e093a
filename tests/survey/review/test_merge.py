import itertools
import json
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from datetime import date

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from rampgap.errors import InputError
from rampgap.survey import Survey, export_survey
from rampgap.survey.review.merge import merge
from rampgap.survey.store.acts import acting
from rampgap.survey.store.geopackage import add_spatial_functions
from rampgap.survey.store.log.entries import Place
from support.findings import ask, corners, findings, layer, lonlat, make_survey, table

LAYERS = ("missing_ramps", "ramps", "corners")


def new_survey(path):
    spots = [(0, 0), (14, 0), (0, 14), (14, 14)]
    statuses = ["partly_missing", "likely_missing", "ramp_seen", "not_visible"]
    about = {"streets": "Oak & Elm", "intersection": "J", "quadrant": "SW"}
    return make_survey(
        path,
        intersections=layer([(7, 7)], id=["J"]),
        corners=corners(spots, statuses, **about),
        missing_ramps=findings("M", [(1, 0), (13, 0), (14, 2)], corner=["C0", "C1", "C1"], **about),
        ramps=findings("R", [(0, 3), (0, 13)], corner=["C0", "C2"], **about),
    )


@pytest.fixture
def survey(tmp_path):
    return new_survey(tmp_path / "survey.gpkg")


def copy_of(survey, name):
    return shutil.copy(survey, survey.with_name(f"{name}.gpkg"))


def state(survey):
    """All but the numbers that a file gives its own rows, and the way that an entry came."""
    log = table(survey, "verdicts").drop(columns=["undoes", "via"]).sort_values("uid")
    layers = {name: table(survey, name).sort_index().to_csv() for name in LAYERS}
    return layers | {"log": log.to_csv(index=False)}


def queue(survey, show):
    return ask(survey, "queue", show=show)["items"]


def act_at_random(survey, who, random):
    name = random.choice(LAYERS)
    item = random.choice(table(survey, name).index)
    about = {"item": item, "layer": name}
    spot = dict(zip(("lon", "lat"), lonlat(*random.uniform(-3, 17, 2)), strict=True))
    verdicts = ["confirmed", "rejected", "unsure", "not_required"] + ["replace"] * (name == "ramps")
    judging = ("verdict", about | {"verdict": random.choice(verdicts), "reason": f"{who} says so"})
    acts = [judging, judging, ("note", about | {"note": f"by {who}"}), ("undo", {})]
    if name != "corners":
        acts += [("move", about | spot), ("add", {"layer": name, **spot})]
    if name == "ramps":
        acts += [("missing_here", about)]
    if name == "missing_ramps":
        acts += [("stage", {"items": [item], "stage": random.choice(["contracted", "built"])})]
    op, fields = acts[random.integers(len(acts))]
    assert ask(survey, op, who=who, **fields)["ok"] or op == "undo"


@pytest.mark.parametrize("seed", range(4))
def test_merging_in_any_order_and_twice_gives_the_same_survey(survey, seed):
    random = np.random.default_rng(seed)
    for _ in range(3):
        act_at_random(survey, "first", random)
    others = [copy_of(survey, who) for who in ("first", "second")]
    for other in others:
        for _ in range(10):
            act_at_random(other, other.stem, random)
    others.append(survey.with_name("third.csv"))
    others[-1].write_text("id,verdict,note\nM0,rejected,seen\nC3,confirmed,\n", encoding="utf-8")

    states = []
    for order in itertools.permutations(others):
        merged = copy_of(survey, "merged")
        for other in order:
            merge(merged, other)
        states.append(state(merged))
    assert all(each == states[0] for each in states)
    assert [merge(merged, other).entries for other in others] == [0, 0, 0]
    assert state(merged) == states[0]
    made = {uid for other in others[:2] for uid in table(other, "verdicts")["uid"]}
    assert len(set(table(merged, "verdicts")["uid"]) - made) == 2
    assert made <= set(table(merged, "verdicts")["uid"])
    merge(others[0], merged)
    assert state(others[0]) == states[0]


def test_a_disagreement_is_queued_with_both_sides_until_someone_decides(survey):
    ask(survey, "verdict", item="M1", verdict="confirmed")
    copy = copy_of(survey, "copy")
    ask(survey, "verdict", item="M0", verdict="confirmed", who="Desk")
    ask(survey, "verdict", item="M2", verdict="unsure")
    for item in ("M0", "M1", "M2"):
        ask(copy, "verdict", item=item, verdict="rejected", who="Crew", note="<b>new</b>")
    assert merge(survey, copy).disputed == 1
    assert table(survey)["verdict"].tolist() == ["unsure", "rejected", "rejected"]
    [disputed] = queue(survey, "disputed")
    assert disputed["why"] == "Reviewers disagree. Desk: confirmed. Crew: rejected."
    history = ask(survey, "item", item="M0")["history"]
    assert [(each["who"], each["note"]) for each in history] == [
        ("Desk", ""),
        ("Crew", "<b>new</b>"),
    ]
    assert not ask(survey, "undo", who="Crew")["ok"]

    ask(survey, "verdict", item="M0", verdict="confirmed")
    assert (merge(survey, copy).disputed, merge(copy, survey).disputed) == (0, 0)
    assert table(copy)["verdict"]["M0"] == "confirmed"


def test_a_point_that_two_people_added_is_queued(survey):
    copy = copy_of(survey, "copy")
    for path, north in (survey, 15), (copy, 15.5):
        ask(path, "add", **dict(zip(("lon", "lat"), lonlat(14, north), strict=True)))
    assert merge(survey, copy).disputed == 1
    [double] = queue(survey, "disputed")
    ask(survey, "verdict", item=double["item"], verdict="rejected")
    assert queue(survey, "disputed") == []


def test_a_disputed_ramp_does_not_clear_its_corner(survey):
    copy = copy_of(survey, "copy")
    ask(survey, "verdict", item="R1", layer="ramps", verdict="confirmed")
    ask(copy, "verdict", item="R1", layer="ramps", verdict="rejected")
    merge(survey, copy)
    assert table(survey, "corners")["status"]["C2"] == "not_visible"


def test_any_kind_of_entry_is_carried_even_for_a_finding_that_is_gone(survey):
    copy = copy_of(survey, "copy")
    with Survey.open(copy) as opened, acting(opened) as log:
        log.record("remark", Place("plan", "2030"), {"by": "council"})
        log.stage(Place("missing_ramps", "M0"), "built", date(2024, 5, 1), "C-7", 4200)
    with Survey.open(survey) as opened:
        opened.delete("missing_ramps", id="M0")
    assert merge(survey, copy).entries == 2
    built = table(survey).loc["M0", ["stage", "contract", "actual_cost", "corner"]]
    assert built.tolist() == ["built", "C-7", 4200, "C0"]


def test_points_that_an_earlier_release_gave_one_number_stay_apart(survey):
    copy = copy_of(survey, "copy")
    for path, east in (survey, 100), (copy, 200):
        with Survey.open(path) as opened, acting(opened) as log:
            log.add("missing_ramps", *lonlat(east, 0), "M-added-1")
    merge(survey, copy)
    ask(copy, "verdict", item="M-added-1", verdict="rejected")
    merge(survey, copy)
    added = table(survey).query("origin == 'added'")
    assert added["verdict"].tolist() == ["confirmed", "rejected"]
    assert added.geometry.x.tolist() == [lonlat(east, 0)[0] for east in (100, 200)]


def test_a_table_is_read_as_people_save_it_and_an_export_comes_back(survey, tmp_path):
    path = tmp_path / "results.csv"
    rows = "Checks\n\nID;Verdict;Notes\nm0; Not required ;Privé\nM1;REJECT;\nM2;;\n;;\nR0;;=1+1\n"
    path.write_text(rows, encoding="utf-8")
    done = subprocess.run(
        [sys.executable, "-I", "-m", "rampgap", "--json", "merge", survey, path],
        capture_output=True,
    )
    assert json.loads(done.stdout)["entries"] == 3
    assert table(survey).loc["M0", ["verdict", "reason"]].tolist() == ["not_required", "Privé"]
    assert table(survey, "ramps")["note"]["R0"] == "=1+1"

    export_survey(survey, tmp_path / "list.xlsx", everything=True)
    listed = pd.read_excel(tmp_path / "list.xlsx").set_index("id")
    listed.assign(verdict=listed["verdict"].fillna("Confirmed")).to_excel(tmp_path / "back.xlsx")
    assert merge(survey, tmp_path / "back.xlsx").disputed == 0
    assert table(survey)["verdict"].tolist() == ["not_required", "rejected", "confirmed"]


def test_a_row_may_name_a_work_package_and_its_money_counts_once(survey, tmp_path):
    with Survey.open(survey) as opened:
        opened.query("UPDATE missing_ramps SET package = 'P-1'")
    ask(survey, "stage", items=["M0"], stage="built", cost=100)
    path = tmp_path / "invoices.csv"
    path.write_text("id,stage,date,cost\nP-1,Built,2025-05-06,9000.01\n", encoding="utf-8")
    assert [merge(survey, path).entries for _ in range(2)] == [2, 0]
    assert table(survey)["actual_cost"].tolist() == [100, 4500.01, 4500]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("M9,confirmed,,", "line 3.*'M9'"),
        ("M1,compliant,,", "line 3.*'compliant'"),
        ("M1,replace,,", "line 3.*'replace'"),
        ("M1,,done,", "line 3.*'done'"),
        ("M1,,built,2190-01-01", "line 3.*2190-01-01"),
        ("R0,,built,", "line 3.*R0"),
    ],
)
def test_a_bad_row_is_named_and_nothing_changes(survey, tmp_path, row, message):
    path, before = tmp_path / "results.csv", state(survey)
    path.write_text(f"id,verdict,stage,date\nM0,confirmed,,\n{row}\n", encoding="utf-8")
    with pytest.raises(InputError, match=message):
        merge(survey, path)
    assert state(survey) == before


def test_another_survey_and_other_files_are_refused(survey, tmp_path):
    other = new_survey(tmp_path / "other.gpkg")
    ask(other, "verdict", item="M0", verdict="confirmed")
    layer([(0, 0)], id=["M0"]).to_file(tmp_path / "layer.gpkg")
    refusals = {
        other: "other.gpkg is another survey",
        survey: "the survey itself",
        tmp_path: "holds no field.gpkg",
        tmp_path / "layer.gpkg": "neither a survey nor",
        tmp_path / "absent.csv": "There is no",
    }
    for path, message in refusals.items():
        with pytest.raises(InputError, match=message):
            merge(survey, path)
    assert table(survey, "verdicts").empty


@pytest.fixture
def package(survey, tmp_path):
    folder = tmp_path / "crew"
    (folder / "DCIM").mkdir(parents=True)
    Image.new("RGB", (4000, 3000), "red").save(folder / "DCIM" / "1.jpg")
    with Survey.open(survey) as opened:
        about = {"survey": opened.id, "layer": "missing_ramps", "who": "Crew"}
    layer(
        [(1, 0), (13, 0), (14, 2), (14, 14), (0, 30)],
        id=["M0", "M1", "M2", "M-J-NE-s", None],
        verdict=["confirmed", None, None, "confirmed", None],
        note=["Drain in the way", None, None, None, "Mid-block"],
        photo=["/DCIM/1.jpg", "1.jpg", None, None, None],
        built=[False, True, False, False, False],
        time=pd.to_datetime(["2025-03-04T10:00Z"] * 5),
    ).assign(**about).to_file(folder / "field.gpkg", layer="places")
    return folder


def test_a_field_package_brings_verdicts_work_photos_and_new_points(survey, package):
    assert merge(survey, package).photos == 1
    assert merge(survey, package / "field.gpkg").entries == 0
    found = table(survey)
    assert found["verdict"].fillna("").tolist() == ["confirmed", "", "", "confirmed", "confirmed"]
    assert found.loc["M1", ["stage", "stage_date"]].tolist() == ["built", "2025-03-04"]
    assert found["note"].dropna().tolist() == ["Drain in the way", "Mid-block"]

    copy = new_survey(survey.with_name("copy.gpkg"))
    with Survey.open(copy) as opened, Survey.open(survey) as original:
        opened.set_setting("id", original.id)
    merge(copy, survey)
    [entry] = ask(copy, "item", item="M0")["history"]
    assert (entry["who"], entry["made"]) == ("Crew", "2025-03-04T10:00:00.000Z")
    assert ask(copy, "photo", photo=entry["photo"])["jpeg"].startswith("/9j/")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("survey = 'f00d'", "crew was made from another survey"),
        ("photo = 'DCIM/2.jpg'", "DCIM/2.jpg is not in the package"),
        ("photo = '../survey.gpkg'", "is not in the package"),
        ("photo = 'field.gpkg'", "cannot be read"),
        ("id = 'M-elsewhere'", "'M-elsewhere'"),
    ],
)
def test_a_bad_field_package_is_named_and_nothing_changes(survey, package, change, message):
    with closing(sqlite3.connect(package / "field.gpkg")) as connection:
        add_spatial_functions(connection)
        connection.executescript(f"UPDATE places SET {change} WHERE id = 'M0'")
    with pytest.raises(InputError, match=message):
        merge(survey, package)
    assert table(survey, "verdicts").empty

import json

import geopandas as gpd
import pytest
import shapely
from click.testing import CliRunner

from rampgap.errors import InputError
from rampgap.geo.priority_scheme import (
    DistanceBand,
    Layer,
    Override,
    read_scheme,
    with_access,
    with_programme,
)
from rampgap.survey.cli._main import main
from rampgap.survey.plan.access import routes_from, who_is_cut_off
from rampgap.survey.plan.adoption import adopt, pin
from rampgap.survey.plan.scenarios import show_scenario
from rampgap.survey.reports.priorities import prioritize, rules_of
from rampgap.survey.store.acts import acting
from rampgap.survey.store.file import Survey
from rampgap.survey.store.log.entries import Place
from support import lincoln
from support.findings import table
from support.lincoln import PAIR, WEST_OF_MAIN, lonlat


def run(*arguments):
    """The command's last event."""
    lines = CliRunner().invoke(main, ["--json", *map(str, arguments)], catch_exceptions=False)
    return json.loads(lines.stdout.splitlines()[-1])


@pytest.fixture
def files(tmp_path):
    return lincoln.write_town(tmp_path)


@pytest.fixture
def survey(files, tmp_path):
    out = tmp_path / "survey.gpkg"
    assert run(*lincoln.arguments(files, out), "--method=access")["event"] == "result"
    return out


def figures(survey):
    with Survey.open(survey) as opened:
        return opened.setting("access")


def test_the_two_ramps_that_open_the_school_come_first_and_say_so(survey):
    ramps = table(survey)
    pair = ramps.loc[PAIR]
    assert (sorted(pair["rank"]), set(pair["year"]), pair["package"].nunique()) == (
        [1, 2],
        {2031},
        1,
    )
    assert set(pair["opens"]) == {"With the ramp opposite, opens Lincoln School to 240 residents."}
    assert pair["gain"].tolist() == [40, 40]
    assert ramps["opens"]["at-6-191"].startswith("Bars its own crossing")
    assert ramps["opens"]["mid-block"].startswith("Lies at no crossing")

    places = table(survey, "access").sort_values("people")
    assert places[["people", "access"]].to_numpy().tolist() == [
        [40, "cut_off"],
        [60, "served"],
        [200, "cut_off"],
    ]
    assert places["served_in"].fillna(0).tolist() == [2031, 0, 2031]
    assert places["cut_off_from"].iloc[0] == "Lincoln School"
    curve = [(row["cost"], row["year"], row["served"]) for row in figures(survey)["curve"]]
    assert curve[:3] == [(0, None, 60), (10_000, 2031, 300), (20_000, 2032, 300)]


@pytest.mark.parametrize("method", ["access", "weights"])
def test_reopening_a_plan_under_the_same_rules_would_move_nothing(survey, method):
    scheme = with_access(rules_of(survey), method=method)
    scheme.factors[0].bands = [DistanceBand("1000 m", 1)]
    prioritize(survey, scheme)
    adopt(survey)
    assert prioritize(survey).changes == []


def test_what_is_built_or_dismissed_is_allowed_for(survey):
    with Survey.open(survey) as opened, acting(opened, "test") as log:
        log.judge(Place("missing_ramps", "oak-sw"), "rejected")
    prioritize(survey)
    assert table(survey)["opens"]["oak-se"] == "Opens Lincoln School to 240 residents."
    with Survey.open(survey) as opened, acting(opened, "test") as log:
        log.stage(Place("missing_ramps", "oak-se"), "built")
    assert who_is_cut_off(survey)["curve"][0]["cut_off"] == 0
    assert set(table(survey, "access")["access"]) == {"served"}


def test_a_request_keeps_its_place_and_the_order_builds_on_it(survey, tmp_path):
    requests = lincoln.write(tmp_path / "requests.geojson", [((6.5, 9), {})])
    scheme = with_programme(rules_of(survey), budget=15_000)
    scheme.overrides = [Override("Requests", [Layer(requests)], within="2 m")]
    prioritize(survey, scheme)
    first_year = table(survey).query("year == 2031").sort_values("rank")
    assert first_year["override"].notna().tolist() == [True, True, False]
    assert first_year.index[2] == "at--6-9"


def test_under_other_methods_the_gain_orders_equal_points(survey):
    scheme = with_access(rules_of(survey), method="weights")
    scheme.factors[0].bands = [DistanceBand("1000 m", 1)]
    prioritize(survey, scheme)
    ramps = table(survey)
    assert ramps["priority"].nunique() == 1
    assert sorted(ramps["rank"][PAIR]) == [1, 2]


def test_the_map_follows_a_pin_and_a_change_of_scenario(survey):
    prioritize(survey, with_programme(rules_of(survey), first_year=2035), scenario="Later")
    assert table(survey, "access")["reached_in"].max() == 2035
    show_scenario(survey, "Scenario 1")
    assert table(survey, "access")["reached_in"].max() == 2031
    pin(survey, table(survey)["package"]["oak-sw"], 2032)
    assert table(survey, "access")["reached_in"].max() == 2032


def test_the_result_says_how_much_rests_on_corners_not_seen(survey):
    with Survey.open(survey) as opened:
        assert opened.setting("access")["unseen_share"] == 0
        opened.query("UPDATE corners SET status = 'no_imagery'")
    result = who_is_cut_off(survey)
    assert result["unseen_share"] == 1  # Those east of Main must cross Oak.
    assert any("100% of the trips" in sentence for sentence in result["summary"])


def test_both_routes_run_from_the_home_to_the_door(survey, tmp_path):
    with Survey.open(survey) as opened:
        opened.query("UPDATE missing_ramps SET verdict = 'rejected' WHERE id LIKE '%-191'")
    lon, lat = lonlat(*WEST_OF_MAIN)
    out = tmp_path / "routes.geojson"
    result = run("routes", survey, f"--lon={lon}", f"--lat={lat}", "--to=lincoln", f"--out={out}")
    assert result["message"].startswith("Detoured. To Lincoln School it is ")
    routes = gpd.read_file(out).set_index("mode").to_crs(32618)
    assert routes["length_m"]["wheels"] - routes["length_m"]["foot"] == pytest.approx(364, abs=15)
    assert routes.length.tolist() == pytest.approx(routes["length_m"].tolist(), rel=0.06)
    foot, wheels = routes.geometry
    assert (foot.coords[0], foot.coords[-1]) == (wheels.coords[0], wheels.coords[-1])


def test_a_place_that_is_cut_off_has_a_route_on_foot_alone(survey):
    routes, told = routes_from(survey, *lonlat(*WEST_OF_MAIN))
    assert routes["mode"].tolist() == ["foot"]
    assert told.startswith("Cut off, for trips of 800 m.")
    with pytest.raises(InputError, match="No destination named 'library'"):
        routes_from(survey, *lonlat(*WEST_OF_MAIN), "library")
    with pytest.raises(InputError, match="Nobody is counted near"):
        routes_from(survey, *lonlat(5000, 0))


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"school": [((2000, 0), {})]}, "No destination lies within 150 m"),
        ({"homes": [((2000, 0), {"pop": 5})]}, "has nobody within 150 m"),
        ({"homes": [((-7, 1050), {"pop": 5})]}, "Nobody can walk to a destination within 800 m"),
        ({"homes": [(WEST_OF_MAIN, {"pop": -666666666})]}, "choose a field that counts people"),
        ({"homes": [(WEST_OF_MAIN, {"total": 5})]}, "has no field 'POP'"),
    ],
)
def test_layers_that_give_no_trips_get_a_clear_message(files, tmp_path, change, words):
    for name, features in change.items():
        lincoln.write(tmp_path / f"{name}.geojson", features)
    arguments = lincoln.arguments(files, tmp_path / "survey.gpkg")
    refusal = run(*arguments, "--method=access")
    assert refusal["event"] == "error"
    assert words in refusal["message"]
    assert run(*arguments)["access"] == []


def test_a_survey_without_streets_is_told_so(files, tmp_path):
    arguments = lincoln.arguments(files, tmp_path / "survey.gpkg")
    arguments.remove(f"--streets={files['streets']}")
    assert run(*arguments, "--method=access")["message"].startswith("Trips need streets")


@pytest.mark.parametrize(
    "money",
    [
        {},
        {"quota": 2},
        {"unit_cost": 5000, "budget": 11_100, "contingency_percent": 10, "inflation_percent": 5},
    ],
)
def test_any_kind_of_limit_puts_the_pair_first(files, tmp_path, money):
    scheme = with_programme(with_access(read_scheme(), method="access"), first_year=2031, **money)
    scheme.factors[0].layers = [Layer(files["school"])]
    out = prioritize(files["gaps"], scheme, tmp_path / "s.gpkg", streets=files["streets"]).out
    pair = table(out).loc[PAIR]
    assert sorted(pair["rank"]) == [1, 2]
    assert set(pair["year"].fillna(0)) == {2031 if money else 0}
    assert "meters of frontage" in pair["opens"].iloc[0]


def test_a_block_of_people_is_shared_among_its_own_sidewalks(survey, tmp_path):
    block = shapely.box(*lonlat(-300, 0), *lonlat(0, 200))
    gpd.GeoDataFrame({"pop": [1200]}, geometry=[block], crs=4326).to_file(tmp_path / "b.shp")
    prioritize(survey, with_access(rules_of(survey), people=tmp_path / "b.shp", people_field="pop"))
    places = table(survey, "access")
    assert places["people"].sum() == pytest.approx(1200, abs=1)
    assert len(places) > 6
    assert places.intersects(block).all()


def test_a_town_whose_gaps_bar_no_crossing_is_all_served(files, tmp_path):
    lincoln.write(tmp_path / "gaps.geojson", [((150, 6), {})])
    result = run(*lincoln.arguments(files, tmp_path / "survey.gpkg"), "--method=access")
    assert "0 are cut off from at least one" in result["access"][0]

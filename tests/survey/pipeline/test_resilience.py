"""Scans of services on loopback that fail, and scans that are killed."""

import json
import random
import time
import zlib

import geopandas as gpd
import pytest
import shapely
from click.testing import CliRunner

from rampgap.errors import ServiceError, SurveyError, TokenError
from rampgap.imagery.town import TownOptions, make_town, streets, truth
from rampgap.survey import Imagery, Model, Survey, estimate, scan
from rampgap.survey.cli._main import main
from rampgap.survey.pipeline.demo import is_right
from support.blobs import BlobFinder, BlobModel, blob_photos
from support.killing import killed_scan
from support.loopback import Faults, closed_port_url
from support.services import TOKEN, MapillaryServer, OverpassServer, PanoramaxServer
from support.surveys import assert_same_result

TOWN = make_town(11, TownOptions(junctions=9, blocked_share=0.15))
STREETS = streets(TOWN)
PHOTOS = blob_photos(TOWN)
DOWN = Faults(share=1, kinds=("500",))


@pytest.fixture(autouse=True)
def _short_pauses_and_no_cache(monkeypatch):
    monkeypatch.setenv("RAMPGAP_TIMEOUT", "2")
    monkeypatch.setenv("RAMPGAP_CACHE_MB", "0")
    monkeypatch.setenv("MAPILLARY_TOKEN", TOKEN)


@pytest.fixture(autouse=True, scope="module")
def _pictures_drawn_beforehand():
    """Drawn on demand, they can take a slow computer longer than the client waits."""
    for photo in PHOTOS:
        photo.read()


@pytest.fixture
def server():
    with PanoramaxServer(PHOTOS) as server:
        yield server


@pytest.fixture
def run(server, tmp_path):
    def run(name="survey", places=STREETS, **more):
        more = {"model": BlobModel()} | more
        return scan(places, Imagery("panoramax", server.url), tmp_path / f"{name}.gpkg", **more)

    return run


@pytest.fixture
def arguments(server, tmp_path):
    STREETS.to_file(tmp_path / "streets.geojson")
    where = ["--source", "panoramax", "--url", server.url, "--out", tmp_path / "survey.gpkg"]
    return list(map(str, ["scan", tmp_path / "streets.geojson", *where]))


def invoke(monkeypatch, arguments):
    monkeypatch.setattr(Model, "info", lambda _: BlobModel().info())
    monkeypatch.setattr(Model, "load", lambda _: BlobModel().load())
    result = CliRunner().invoke(main, ["--json", *arguments], catch_exceptions=False)
    events = [json.loads(line) for line in result.stdout.splitlines()]
    return result.exit_code, {event["event"]: event for event in events}, result.output


@pytest.mark.parametrize("name", ["panoramax", "mapillary"])
def test_a_fifth_of_all_replies_failing_changes_nothing(name, tmp_path):
    with {"panoramax": PanoramaxServer, "mapillary": MapillaryServer}[name](PHOTOS) as server:
        imagery = Imagery(name, server.url)
        clean = scan(STREETS, imagery, tmp_path / "clean.gpkg", model=BlobModel())
        server.faults = server.images.faults = Faults(share=0.2, seed=3)
        troubled = scan(STREETS, imagery, tmp_path / "troubled.gpkg", model=BlobModel())
    given = server.faults_given + server.images.faults_given
    assert len(given) >= 4
    assert given.total() >= 10
    assert troubled.failed == 0
    assert_same_result(troubled.out, clean.out)


@pytest.mark.parametrize("part", ["search", "pictures"])
def test_a_service_that_is_down_reads_fetch_failed_until_a_later_run(
    part, server, run, arguments, monkeypatch
):
    failing = server if part == "search" else server.images
    failing.faults = DOWN
    status, events, _ = invoke(monkeypatch, arguments)
    assert status == 3
    assert events["result"]["statuses"] == {"fetch_failed": events["result"]["corners"]}
    assert "run the same scan again" in events["error"]["message"]
    assert "127.0.0.1" in events["warning"]["message"]

    failing.faults = Faults()
    assert invoke(monkeypatch, arguments)[0] == 0
    assert_same_result(events["result"]["out"], run("clean").out)


def test_an_unreachable_server_is_named(tmp_path, caplog):
    imagery = Imagery("panoramax", closed_port_url())
    summary = scan(STREETS, imagery, tmp_path / "survey.gpkg", model=BlobModel())
    assert set(summary.statuses) == {"fetch_failed"}
    assert imagery.url.removeprefix("http://") in caplog.text
    with pytest.raises(ServiceError, match=r"127\.0\.0\.1"):
        estimate(STREETS, imagery, model=BlobModel())


def test_a_second_run_asks_for_nothing_unless_told_to_refresh(server, run):
    run()
    asked, fetched = len(server.requests), len(server.images.requests)
    run()
    assert len(server.requests) == asked
    run(refresh=True)
    assert (len(server.requests) > asked, len(server.images.requests)) == (True, fetched)


def test_findings_outlast_a_re_scan_while_the_service_is_down(server, run):
    before = run()
    server.faults = server.images.faults = DOWN
    after = run(refresh=True, model=BlobModel(name="newer"))
    assert after.failed > 0
    assert (after.missing_ramps, after.ramps) == (before.missing_ramps, before.ramps)


@pytest.mark.parametrize("missing_share", [0, 1])
def test_further_views_go_only_to_corners_in_doubt(missing_share, tmp_path):
    town = make_town(11, TownOptions(junctions=3, cars=0, missing_share=missing_share))
    stages = set()
    with PanoramaxServer(blob_photos(town)) as server:
        summary = scan(
            *(streets(town), Imagery("panoramax", server.url), tmp_path / "survey.gpkg"),
            model=BlobModel(),
            progress=lambda stage, *_: stages.add(stage),
        )
    assert ("Reading further views of doubtful corners" in stages) == bool(missing_share)
    assert (summary.panoramas == len(town.views)) == bool(missing_share)


def test_downloads_go_on_while_the_model_reads(server, run):
    seen = []

    class Watching(BlobFinder):
        def read(self, prepared):
            deadline = time.monotonic() + 30
            while len(server.images.requests) < 12 and time.monotonic() < deadline:
                time.sleep(0.01)
            seen.append(len(server.images.requests))
            return super().read(prepared)

    class WatchingModel(BlobModel):
        def load(self):
            return Watching(self)

    summary = run(model=WatchingModel())
    assert 12 <= seen[0] < summary.panoramas, "ahead of the model, but not without bound"


def test_an_area_gets_its_streets_from_overpass(run):
    area = gpd.GeoDataFrame(geometry=[shapely.box(*STREETS.total_bounds)], crs=4326).to_crs(3857)
    with OverpassServer(STREETS) as overpass:
        summary = run(places=area, overpass_url=overpass.url)
    assert (summary.intersections, len(overpass.requests)) == (9, 1)
    with Survey.open(summary.out) as survey:
        assert "OpenStreetMap" in survey.setting("streets_credit")
        findings = survey.read("missing_ramps")
    assert is_right(findings, truth(TOWN).query("label == 'missing_ramp'")).all()


def test_the_estimate_foretells_the_scan_from_three_downloads(server, run, arguments, monkeypatch):
    status, events, _ = invoke(monkeypatch, [*arguments[:-2], "--estimate"])
    expected = events["result"]
    assert (status, len(server.images.requests), expected["coverage"]) == (0, 3, 1)
    assert expected["panoramas"] == pytest.approx(run().panoramas, rel=0.3)
    assert expected["download_mb"] > 0
    assert "100% of the" in expected["message"]


def test_a_bad_token_stops_the_scan_at_once(tmp_path, monkeypatch):
    monkeypatch.setenv("MAPILLARY_TOKEN", "MLY|1|wrong")
    town = make_town(11, TownOptions(junctions=60))
    with MapillaryServer([]) as server, pytest.raises(TokenError) as refusal:
        scan(
            streets(town), Imagery("mapillary", server.url), tmp_path / "s.gpkg", model=BlobModel()
        )
    assert len(server.requests) <= 16
    assert "wrong" not in str(refusal.value)


def test_the_token_is_in_neither_the_survey_nor_the_messages(arguments, monkeypatch, tmp_path):
    with MapillaryServer(PHOTOS) as server:
        arguments[3:6] = "mapillary", "--url", server.url
        server.images.script = ["500"] * 40
        output = invoke(monkeypatch, arguments)[2] + invoke(monkeypatch, arguments)[2]
    secret = TOKEN.rpartition("|")[2]
    assert "Downloads that failed" in output
    assert secret not in output
    assert secret.encode() not in (tmp_path / "survey.gpkg").read_bytes()
    with Survey.open(tmp_path / "survey.gpkg") as survey:
        answers = b"".join(map(zlib.decompress, survey.read("searches")["panoramas"]))
    assert b"CC-BY-SA" in answers
    assert secret.encode() not in answers
    assert b"signature" not in answers


def test_twenty_kills_lose_nothing(server, run, tmp_path):
    out, chance = tmp_path / "survey.gpkg", random.Random(5)
    arguments = STREETS, Imagery("panoramax", server.url), out
    stages, done = [], [0]
    while len(stages) < 20 or "Placing the findings" not in stages:
        # The first kills come while the file is being made.
        steps = chance.randint(1, 6) if len(stages) > 2 else 0
        pause_s = chance.random() * 0.08
        if len(stages) >= 20:  # On a busy machine, chance alone may not reach the last stage.
            steps, pause_s = 10_000, 0
        stage = killed_scan(arguments, BlobModel(seconds=0.02), steps, pause_s)
        stages += [stage] * (stage is not None)
        with Survey.open(out, create=True) as survey:
            assert survey.query("PRAGMA integrity_check")[0][0] == "ok"
            done.append(len(survey.read("panoramas", state="read")))
            assert len(survey.read("pictures", ["id"])) == done[-1]
    assert done == sorted(done)
    assert {"Starting", "Reading pictures", "Placing the findings"} <= set(stages)
    assert_same_result(run().out, run("clean").out)


def test_a_scan_that_runs_out_of_room_says_so_and_goes_on_later(run, tmp_path):
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)

    def fill_the_disk(stage, done, total):
        if stage == "Reading pictures" and done == 10:
            room = (tmp_path / "survey.gpkg").stat().st_size + 100_000
            resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))

    try:
        with pytest.raises(SurveyError, match="space"):
            run(progress=fill_the_disk)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    with Survey.open(tmp_path / "survey.gpkg") as survey:
        assert len(survey.read("panoramas", state="read")) >= 10
    assert_same_result(run().out, run("clean").out)

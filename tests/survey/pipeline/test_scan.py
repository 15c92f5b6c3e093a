"""Scans of a folder, through the Python API."""

import shutil
from datetime import date

import geopandas as gpd
import pytest
import shapely

from rampgap.errors import InputError, SurveyError
from rampgap.geo.locate import LocateSettings
from rampgap.imagery.town import streets, truth
from rampgap.survey import Imagery, Survey, estimate, find_intersections, scan
from rampgap.survey.cli._fusion import locate_settings
from rampgap.survey.pipeline.demo import is_right
from rampgap.survey.store.acts import acting
from rampgap.survey.store.lock import open_for_scan
from rampgap.survey.store.log.entries import Place
from rampgap.survey.store.verdicts import VerdictLog
from support.blobs import BlobModel, write_blob_photos
from support.surveys import TOWN, assert_same_result, contents

LACKING = truth(TOWN).query("label == 'missing_ramp'")
JUNCTIONS = gpd.GeoDataFrame(
    geometry=shapely.points([(each.lon, each.lat) for each in TOWN.junctions]), crs=4326
)


class NeverLoaded(BlobModel):
    def load(self):
        raise AssertionError("This scan should need no inference.")


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    return write_blob_photos(TOWN, tmp_path_factory.mktemp("photos"))


@pytest.fixture(scope="module")
def clean(tmp_path_factory, photos):
    out = tmp_path_factory.mktemp("clean") / "survey.gpkg"
    return scan(streets(TOWN), Imagery("folder", images=photos), out, model=BlobModel()).out


@pytest.fixture
def out(tmp_path):
    return tmp_path / "relevé 1" / "survey.gpkg"


@pytest.fixture
def scanned(clean, out):
    out.parent.mkdir()
    return shutil.copy(clean, out)


@pytest.fixture
def run(photos, out):
    def run(places=streets(TOWN), images=photos, model=BlobModel(), imagery=None, **options):  # noqa: B008
        imagery = Imagery("folder", images=images, **imagery or {})
        return scan(places, imagery, out, model=model, **options)

    return run


def read(path, table, **equal):
    with Survey.open(path) as survey:
        return survey.read(table, **equal)


def fids(path, table):
    return read(path, table, columns=["fid", "id"]).set_index("id")["fid"].to_dict()


@pytest.mark.parametrize("places", [streets(TOWN), JUNCTIONS.to_crs(2269), None])
def test_streets_points_or_photos_alone_give_the_towns_missing_ramps(run, places):
    summary = run(places)
    findings = read(summary.out, "missing_ramps")
    assert is_right(findings, LACKING).all()
    assert summary.missing_ramps == len(findings) == len(LACKING)


def test_a_survey_says_where_each_finding_comes_from(clean, photos):
    with Survey.open(clean) as survey:
        findings, sightings = survey.read("missing_ramps"), survey.read("sightings")
        assert survey.setting("model")["trained_on"] == "colored blobs"
        assert [each["images"] for each in survey.setting("sources").values()] == [str(photos)]
        assert len(survey.read("streets")) == len(streets(TOWN))
    assert findings[["captured", "author", "licence", "streets", "cluster"]].all(axis=None)
    assert set(findings["id"]) <= set(sightings["finding"])
    assert set(sightings["appearance"].map(len)) == {16}


def test_a_second_run_needs_no_inference_and_changes_nothing(run, scanned, clean):
    run(model=NeverLoaded())
    assert_same_result(scanned, clean)
    assert fids(scanned, "missing_ramps") == fids(clean, "missing_ramps")


def test_thresholds_and_cluster_distance_change_without_inference(run, scanned):
    usual = run(model=NeverLoaded())
    apart = run(model=NeverLoaded(), settings=LocateSettings(cluster_distance_m=6))
    strict = run(model=NeverLoaded(), settings=LocateSettings(min_score=0.9999))
    assert apart.clusters != usual.clusters
    assert strict.missing_ramps < usual.missing_ramps == apart.missing_ramps


def test_another_model_reads_again(run, scanned):
    assert run(model=BlobModel(blind_to="missing_ramp")).missing_ramps == 0


def test_a_corrected_heading_moves_the_findings_without_inference(run, scanned, tmp_path):
    rows = [f"{view.name}.jpg,{view.lon},{view.lat},{view.heading}" for view in TOWN.views]
    (tmp_path / "poses.csv").write_text("\n".join(["image,lon,lat,heading", *rows]))
    run(None, imagery={"poses": tmp_path / "poses.csv"})
    run(None, model=NeverLoaded(), imagery={"poses": tmp_path / "poses.csv", "heading_offset": 40})
    assert not is_right(read(scanned, "missing_ramps"), LACKING).all()


def test_scanning_further_places_adds_to_the_survey(run, out, tmp_path, photos):
    first = run(JUNCTIONS[:2])
    before = fids(out, "missing_ramps")
    assert run(JUNCTIONS[2:]).intersections == 2 * first.intersections
    assert before.items() < fids(out, "missing_ramps").items()
    assert len(fids(out, "missing_ramps")) == len(LACKING)


def test_streets_take_the_place_of_points_at_the_same_junctions(run, out, clean):
    run(JUNCTIONS)
    before = fids(out, "missing_ramps")
    assert run(streets(TOWN)).corners == len(read(clean, "corners"))
    assert fids(out, "missing_ramps") == before


@pytest.mark.parametrize(("name", "layer"), [("survey.gpkg", None), ("a.gpkg", "intersections")])
def test_the_file_from_intersections_serves_as_places(run, out, clean, name, layer):
    find_intersections(streets(TOWN), out.with_name(name))
    assert_same_result(run(out.with_name(name), layer=layer).out, clean)
    assert len(read(out, "streets")) == len(streets(TOWN))
    with pytest.raises(InputError, match=r"ending \.gpkg"):
        find_intersections(streets(TOWN), out.with_suffix(".shp"))


def test_a_survey_of_points_serves_as_places_but_one_of_none_does_not(run, out):
    find_intersections(JUNCTIONS, out.with_name("points.gpkg"))
    run(None)
    with pytest.raises(InputError, match="no intersections"):
        run(out)
    assert run(out.with_name("points.gpkg")).intersections == len(JUNCTIONS)


def test_a_date_filter_also_applies_to_panoramas_already_read(run, scanned, photos, tmp_path):
    days = [f"20{20 + view.junction.number}-01-01" for view in TOWN.views]
    rows = [
        f"{v.name}.jpg,{v.lon},{v.lat},{v.heading},{day}"
        for v, day in zip(TOWN.views, days, strict=True)
    ]
    (tmp_path / "poses.csv").write_text("\n".join(["image,lon,lat,heading,time", *rows]))
    summary = run(imagery={"poses": tmp_path / "poses.csv", "since": date(2021, 1, 1)})
    assert summary.statuses["no_imagery"] == 4
    assert read(scanned, "missing_ramps")["captured"].min() >= "2021"


def test_verdicts_and_moves_stay_on_their_finding_through_any_re_scan(run, scanned):
    judged, moved = (
        Place("missing_ramps", id_) for id_ in read(scanned, "missing_ramps")["id"][:2]
    )
    before = fids(scanned, "missing_ramps")
    with Survey.open(scanned) as survey, survey.transaction():
        log, spot = VerdictLog(survey), survey.read("missing_ramps", id=moved.id).geometry[0]
        log.judge(judged, "confirmed")
        log.move(moved, spot.x + 1e-5, spot.y)

    for model, origin in (BlobModel(blind_to="missing_ramp"), "earlier"), (BlobModel(), "model"):
        run(JUNCTIONS, model=model)
        rows = read(scanned, "missing_ramps").set_index("id")
        assert tuple(rows.loc[judged.id, ["verdict", "origin"]]) == ("confirmed", origin)
        assert rows.geometry[moved.id].x == spot.x + 1e-5
        assert fids(scanned, "missing_ramps")[judged.id] == before[judged.id]
    assert len(rows) == len(LACKING)


def test_a_point_added_by_hand_is_not_doubled_when_a_better_model_finds_it(run, out):
    run(model=BlobModel(blind_to="missing_ramp"))
    spot = LACKING.geometry.iloc[0]
    with Survey.open(out) as survey, survey.transaction():
        added = VerdictLog(survey).add("missing_ramps", spot.x, spot.y)
    assert run().missing_ramps == len(LACKING)
    assert read(out, "missing_ramps", verdict="confirmed")["id"].tolist() == [added.id]


def test_a_rejected_finding_leaves_its_cluster(run, scanned):
    place = Place("missing_ramps", read(scanned, "missing_ramps")["id"][0])
    with Survey.open(scanned) as survey, survey.transaction():
        VerdictLog(survey).judge(place, "rejected")
    run(model=NeverLoaded())
    assert not read(scanned, "missing_ramps", id=place.id)["cluster"][0]
    assert read(scanned, "clusters")["missing"].sum() == len(LACKING) - 1


def test_bad_photos_are_named_and_the_scan_goes_on(run, photos, tmp_path, caplog):
    folder = shutil.copytree(photos, tmp_path / "photos")
    cut = folder / f"{TOWN.views[0].name}.jpg"
    cut.write_bytes(cut.read_bytes()[:-3000])
    (folder / "text.jpg").write_text("no picture")
    summary = run(None, folder)
    assert (summary.panoramas, summary.failed) == (len(TOWN.views) - 1, 0)
    assert cut.name in caplog.text
    assert "text.jpg" in caplog.text
    assert read(summary.out, "panoramas", state="unusable")["id"].tolist() == [cut.name]


@pytest.mark.parametrize("inside", ["", "day 1"])
def test_photos_that_were_moved_count_once(run, photos, tmp_path, inside):
    run(None)
    shutil.copytree(photos, tmp_path / "moved" / inside)
    summary = run(images=tmp_path / "moved", model=BlobModel(blind_to="missing_ramp"))
    assert summary.missing_ramps == 0


def test_a_second_folder_adds_to_the_first(run, photos, tmp_path):
    for view in TOWN.views:
        (day := tmp_path / f"day {view.junction.number // 2}").mkdir(exist_ok=True)
        shutil.copy(photos / f"{view.name}.jpg", day)
    assert 0 < run(images=tmp_path / "day 0").missing_ramps < len(LACKING)
    shutil.copy(next((tmp_path / "day 0").iterdir()), tmp_path / "day 1")
    assert run(images=tmp_path / "day 1").missing_ramps == len(LACKING)


def test_scanning_part_of_a_folder_again_keeps_the_findings_of_the_rest(run, photos, tmp_path):
    run(None)
    (tmp_path / "part").mkdir()
    for view in TOWN.views[:3]:
        shutil.copy(photos / f"{view.name}.jpg", tmp_path / "part")
    summary = run(None, tmp_path / "part", NeverLoaded())
    assert (summary.panoramas, summary.missing_ramps) == (len(TOWN.views), len(LACKING))


def test_a_cancelled_scan_goes_on_where_it_stopped(run, out, clean):
    reported = []

    def cancel(stage, done, total):
        if stage == "Reading pictures" and done == 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run(progress=cancel)
    run(progress=lambda *event: reported.append(event))
    assert next(done for stage, done, _ in reported if stage == "Reading pictures") == 3
    assert_same_result(out, clean)


def test_a_second_scan_of_the_same_file_is_refused(run, scanned):
    with open_for_scan(scanned), pytest.raises(SurveyError, match="Another scan"):
        run()
    assert run().missing_ramps == len(LACKING)


def test_photos_far_from_every_place_are_refused(run, out):
    with pytest.raises(InputError, match="within 1 km of any place"):
        run(JUNCTIONS.set_geometry(JUNCTIONS.translate(1, 1)), model=NeverLoaded())
    assert not out.exists()


def test_places_beside_the_photos_read_no_imagery_and_say_so(run, caplog):
    summary = run(JUNCTIONS.set_geometry(JUNCTIONS.translate(0, 0.005)), model=NeverLoaded())
    assert summary.statuses == {"no_imagery": summary.corners}
    assert "no picture near" in caplog.text


def test_a_resumed_scan_keeps_the_settings_that_it_began_with(run, out):
    def cancel(stage, done, total):
        if stage == "Reading pictures" and done == 3:
            raise KeyboardInterrupt

    chosen = LocateSettings(min_score=0.6, camera_height_m=2.2)
    with pytest.raises(KeyboardInterrupt):
        run(settings=chosen, imagery={"heading_offset": 7.0}, progress=cancel)
    run()
    with Survey.open(out) as survey:
        [source] = survey.setting("sources").values()
        used = survey.setting("scan")
    assert (used["threshold"], used["camera_height_m"], source["heading_offset"]) == (0.6, 2.2, 7)
    assert locate_settings(out, None, "50 m", "auto", None) == LocateSettings(
        min_score=0.6, cluster_distance_m=50
    )


def test_a_rejected_ramp_stops_counting_at_once(scanned):
    corner = read(scanned, "corners", status="ramp_seen")["id"][0]
    ramp = read(scanned, "ramps", corner=corner)["id"][0]
    with Survey.open(scanned) as survey, acting(survey, "planner") as log:
        log.judge(Place("ramps", ramp), "rejected")
    assert read(scanned, "corners", id=corner)["status"][0] == "not_visible"


def test_the_estimate_of_a_folder_needs_no_model(photos, clean):
    expected = estimate(streets(TOWN), Imagery("folder", images=photos), model=NeverLoaded())
    assert (expected.intersections, expected.coverage, expected.download_mb) == (4, 1, 0)
    assert expected.panoramas == pytest.approx(len(contents(clean)["panoramas"]), rel=0.5)
    assert expected.median_age_years > 0


def test_a_source_is_recorded_without_secrets_or_a_final_slash():
    service = Imagery("panoramax", "https://me:hush@example.org:8/api/?key=hush")
    assert service.to_setting()["url"] == "https://example.org:8/api"

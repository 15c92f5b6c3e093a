from datetime import UTC, datetime

import numpy as np
import pandas as pd
import pytest
from geopandas import GeoSeries

from rampgap.errors import InputError
from rampgap.geo.locate import LocateSettings
from rampgap.geo.locate.locate import locate
from rampgap.geo.places.places import derive
from support.crossroads import Site, make_city

SITE = Site()
PLACES = derive(SITE.crossroads()).places
SETTINGS = LocateSettings(
    {"ramp": 0.5, "missing_ramp": 0.5}, today=datetime(2026, 6, 1, tzinfo=UTC)
)
OVER_3RD, OVER_OAK = (5.5, 8.5), (8.5, 5.5)
"""The two crossing ends of the north-east corner."""
STOPS = {"a": (0, 0), "b": (0, 11), "c": (11, -1), "d": (-1, 5), "far": (-12, 0)}


def ramp(xy, score=0.85):
    return xy, "ramp", score


def gap(xy, score=0.85):
    return xy, "missing_ramp", score


def along(label, score):
    return [(OVER_OAK, label, score), (OVER_3RD, label, score)]


CURBS, ROADSIDE = along("curb", 0.9), along("no_walkway", 0.7)


def located(captured="2024-06-01", places=PLACES, **seen):
    stops = {name: (STOPS[name], things) for name, things in seen.items()}
    return locate(*SITE.photograph(stops, captured), places, SETTINGS)


def north_east(result):
    return result.corners.set_index("quadrant").loc["NE"]


def test_views_of_one_gap_make_one_named_finding():
    result = located(a=[gap(OVER_OAK)], b=[gap(OVER_OAK)], c=[gap(OVER_OAK, 0.95)])
    (finding,) = result.missing_ramps.itertuples()
    assert SITE.xy(result.missing_ramps)[0] == pytest.approx(OVER_OAK, abs=0.05)
    assert (finding.views, finding.quadrant, finding.crosses) == (3, "NE", "Oak St")
    assert finding.id == f"M-{finding.intersection}-NE-s"
    assert finding.images.startswith("c; ")
    assert result.support.sighting.tolist()[0] == 2
    assert (north_east(result).status, north_east(result).image_age) == ("likely_missing", 2.0)


def test_one_flagged_sighting_alone_is_a_finding_and_more_views_make_it_surer():
    one = located(places=None, a=[gap(OVER_OAK, 0.6)]).missing_ramps.iloc[0]
    two = located(places=None, a=[gap(OVER_OAK, 0.6)], c=[gap(OVER_OAK, 0.6)]).missing_ramps.iloc[0]
    assert 0.5 < one.score < two.score
    assert one.error_m > two.error_m
    assert located(places=None, a=[gap(OVER_OAK, 0.4)]).missing_ramps.empty


def test_two_ramps_of_one_corner_stay_apart():
    both = [ramp((6, 7.5)), ramp((7.5, 6))]
    assert located(a=both, b=both, c=both[1:]).ramps.views.sort_values().tolist() == [2, 3]


@pytest.mark.parametrize(
    ("gap_score", "ramp_score", "ramp_taken", "ramps", "conflict"),
    [
        (0.9, 0.6, "2024-06-01", 0, False),
        (0.9, 0.95, "2019-06-01", 0, False),
        (0.9, 0.95, "2024-06-01", 1, True),
        (0.9, 0.7, "2025-06-01", 1, True),
        (0.6, 0.95, "2024-06-01", 1, None),
        (0.9, 0.98, "2025-06-01", 1, None),
    ],
)
def test_ramp_and_gap_are_weighed_and_a_real_conflict_is_never_fine(
    gap_score, ramp_score, ramp_taken, ramps, conflict
):
    dates = {"a": "2024-06-01", "b": "2024-06-01", "c": ramp_taken}
    lacking = [gap(OVER_OAK, gap_score), ramp(OVER_3RD)]
    result = located(dates, a=lacking, b=lacking, c=[ramp((9.2, 5.3), ramp_score), ramp(OVER_3RD)])
    assert len(result.ramps) == 1 + ramps
    assert result.missing_ramps.conflict.tolist() == ([] if conflict is None else [conflict])
    assert north_east(result).status == ("ramp_seen" if conflict is None else "partly_missing")


def test_a_rejected_ramp_has_no_say_against_a_gap():
    stops = {"a": [gap(OVER_OAK, 0.8)], "c": [ramp(OVER_OAK, 0.95)]}
    seen = SITE.photograph({name: (STOPS[name], things) for name, things in stops.items()})
    assert locate(*seen, PLACES).missing_ramps.empty
    rejected = pd.DataFrame(dict(zip(("lon", "lat"), SITE.lonlat(OVER_OAK), strict=True)))
    assert len(locate(*seen, PLACES, rejected=rejected).missing_ramps) == 1


def test_a_ramp_for_the_other_street_does_not_overrule():
    result = located(a=[gap(OVER_OAK)], c=[gap(OVER_OAK)], b=[ramp((6, 8))], d=[ramp((6, 8))])
    assert north_east(result).status == "partly_missing"


def test_a_bare_corner_needs_less_to_be_reported_than_one_with_a_ramp():
    assert len(located(a=[gap(OVER_OAK, 0.45)]).missing_ramps) == 1
    for other_end in ramp(OVER_3RD), ramp(OVER_3RD, 0.3):
        result = located(a=[gap(OVER_OAK, 0.65), other_end])
        assert (len(result.missing_ramps), north_east(result).status) == (0, "not_visible")


def test_several_faint_peaks_in_one_picture_do_not_add_up():
    peaks = [gap(np.add(OVER_OAK, (step, 0)), 0.42) for step in (-0.7, 0, 0.7)]
    assert located(places=None, a=peaks).missing_ramps.empty


def test_views_that_should_have_seen_it_count_against_unless_hidden_or_older():
    weak, van = [gap(OVER_OAK, 0.55)], [(OVER_OAK, "occlusion", 0.9)]
    assert located(a=weak, b=[], c=[], d=[]).missing_ramps.empty
    assert len(located(a=weak, b=van, c=van, d=van).missing_ramps) == 1
    dates = dict.fromkeys("bcd", "2018-06-01") | {"a": "2024-06-01"}
    assert len(located(dates, a=weak, b=[], c=[], d=[]).missing_ramps) == 1


def test_a_gap_far_from_any_corner_is_demoted():
    seen = SITE.photograph({"a": ((50, 0), [gap((52, 6))])})
    assert len(locate(*seen).missing_ramps) == 1
    assert locate(*seen, PLACES).missing_ramps.empty


def test_a_well_seen_gap_is_kept_where_our_corner_is_misplaced():
    wide = [gap((20, 13), 0.9)]
    seen = SITE.photograph({"a": ((10, 2), wide), "b": ((18, 1), wide)})
    assert len(locate(*seen, PLACES).missing_ramps) == 1


def test_a_ramp_with_curb_on_both_sides_settles_a_misplaced_corner():
    left, right = ((2.5, 5.5), "curb", 0.9), ((5.5, 2.5), "curb", 0.9)
    for things, status in ([left, right], "ramp_seen"), ([left], "not_visible"):
        seen = SITE.photograph({"a": ((1, -3), [ramp((3.5, 3.5)), *things])})
        assert north_east(locate(*seen, PLACES)).status == status


def test_rays_at_or_above_the_horizon_place_nothing():
    panoramas, sightings = SITE.photograph({"a": ((0, 0), [ramp(OVER_OAK)] * 3)})
    assert locate(panoramas, sightings.assign(y=[0.5, 0.3, 0.501])).ramps.empty


@pytest.mark.parametrize(
    ("seen", "status"),
    [
        ({"a": [], "b": [], "d": []}, "not_visible"),
        ({"a": CURBS, "b": CURBS}, "not_visible"),
        ({"a": ROADSIDE}, "no_ramp_expected"),
        ({"a": ROADSIDE[:1], "d": ROADSIDE[:1]}, "not_visible"),
        ({"a": [*ROADSIDE, gap(OVER_OAK, 0.3)]}, "not_visible"),
        ({"a": [*ROADSIDE, ((9, 4), "occlusion", 0.2)]}, "not_visible"),
        ({"a": along("no_sidewalk", 0.9)}, "no_ramp_expected"),
        ({"a": along("no_sidewalk", 0.7)}, "not_visible"),
        ({"a": [], "far": along("no_walkway", 0.9)}, "not_visible"),
        ({"a": [ramp(OVER_OAK), ramp(OVER_3RD)]}, "ramp_seen"),
        ({"a": [ramp((7, 7))]}, "ramp_seen"),
        ({"a": [ramp(OVER_OAK)], "d": [ramp(OVER_OAK)]}, "not_visible"),
        ({"a": [ramp(OVER_OAK), CURBS[1]]}, "ramp_seen"),
        ({"a": [ramp(OVER_OAK), ((22, 34), "curb", 0.9)]}, "not_visible"),
        ({"a": [ramp(OVER_OAK), CURBS[1], gap(OVER_3RD, 0.45)]}, "not_visible"),
        ({}, "no_imagery"),
    ],
)
def test_a_corner_is_fine_only_by_what_was_seen_at_both_ends(seen, status):
    corner = north_east(located(**seen))
    assert corner.status == status
    assert corner.in_doubt or status in ("no_ramp_expected", "ramp_seen")


@pytest.mark.parametrize(
    ("extent", "status"),
    [
        ((0.5, 0.25, 1, 0.75), "no_ramp_expected"),
        ((0, 0.25, 0.5, 0.75), "not_visible"),
        ((0, 0, 1, 0.52), "not_visible"),
    ],
)
def test_a_corner_that_is_cropped_out_of_its_pictures_is_not_fine(extent, status):
    panoramas, sightings = SITE.photograph({name: (STOPS[name], ROADSIDE) for name in "ab"})
    cropped = panoramas.assign(extent=[extent] * 2)
    assert north_east(locate(cropped, sightings, PLACES, SETTINGS)).status == status


def test_a_detector_of_ramps_alone_cannot_clear_a_corner():
    seen = SITE.photograph({name: (STOPS[name], [ramp((-6, 8))]) for name in "abd"})
    assert north_east(locate(*seen, PLACES)).status == "not_visible"


def test_failures_and_unread_pictures_are_told_from_no_imagery():
    nothing = SITE.photograph({})
    unread, _ = SITE.photograph({"a": ((0, 0), [])})
    failed = locate(*nothing, PLACES, failed=PLACES.intersections.id)
    assert set(failed.corners.status) == {"fetch_failed"}
    assert set(locate(*nothing, PLACES, unread=unread).corners.status) == {"not_visible"}


def test_a_panorama_without_heading_is_counted_and_places_nothing(caplog):
    panoramas, sightings = SITE.photograph({"a": ((0, 0), [gap(OVER_OAK)])})
    result = locate(panoramas.assign(heading=None), sightings, PLACES)
    assert set(result.corners.status) == {"not_visible"}
    assert "1 panoramas that have no heading" in caplog.text


def test_at_a_bare_point_corners_come_from_evidence_or_stay_unknown():
    things = [ramp((1, 11)), gap((12, 1))]
    result = located(places=derive(SITE.points([(0, 0)])).places, a=things, d=things)
    known = result.corners[result.corners.basis == "evidence"].sort_values("status")
    assert SITE.xy(known) == pytest.approx(np.array([(12, 1), (1, 11)]), abs=0.1)
    assert result.corners.drop(known.index).status.tolist() == ["not_visible"] * 2


def test_with_no_places_findings_make_the_corners():
    things = [ramp(OVER_3RD), gap(OVER_OAK), ramp((-6, 8))]
    result = located(places=None, a=things, b=things)
    assert sorted(result.corners.status) == ["partly_missing", "ramp_seen"]


@pytest.mark.parametrize(
    "faults",
    [
        {"height_m": 1.6, "heading_offset": 180},
        {"height_m": 3.2, "heading_offset": -11},
        {"height_m": 2.0, "tilt_deg": 4, "site": Site(179.999, -16.8)},
    ],
)
def test_height_and_heading_offset_come_from_agreement(faults):
    city = make_city(gps_m=0.3, **faults)
    result = locate(city.panoramas, city.sightings)
    turned = (
        result.poses.heading - city.panoramas.heading - faults.get("heading_offset", 0) + 180
    ) % 360
    assert turned.median() == pytest.approx(180, abs=1)
    assert result.poses.height_m.median() == pytest.approx(faults["height_m"], abs=0.1)
    precision, recall, error = city.score(result.ramps, city.ramps)
    assert min(precision, recall) > 0.93
    assert error < 0.4


def test_a_stated_height_is_kept():
    city = make_city(height_m=2.0)
    poses = locate(city.panoramas, city.sightings, None, LocateSettings(camera_height_m=2.2)).poses
    assert poses.height_m.median() == pytest.approx(2.2, abs=0.06)


def test_recorded_tilt_is_dropped_where_the_pictures_were_level():
    city = make_city()
    panoramas = city.panoramas.assign(pitch=np.random.default_rng(0).normal(0, 3, 45))
    assert locate(panoramas, city.sightings).poses.pitch.abs().median() < 0.4


def test_three_views_with_consumer_gps_and_an_honest_error():
    city = make_city(side=5, views=3, gps_m=1.5, compass_deg=4)
    result = locate(city.panoramas, city.sightings, derive(city.streets).places)
    precision, recall, error = city.score(result.ramps, city.ramps, within_m=3)
    assert min(precision, recall) > 0.8
    assert 0.7 < result.ramps.error_m.median() / error < 2


@pytest.mark.parametrize("seed", range(4))
def test_order_and_repeated_rows_do_not_matter(seed):
    city = make_city(seed, gps_m=1, compass_deg=2, tilt_deg=2)
    places = derive(city.streets).places
    ours = locate(city.panoramas, city.sightings, places, SETTINGS)
    tables = (pd.concat([t, t[:9]], ignore_index=True) for t in (city.panoramas, city.sightings))
    theirs = locate(
        *(table.sample(frac=1, random_state=seed) for table in tables), places, SETTINGS
    )
    for name in ("ramps", "missing_ramps", "corners", "poses"):
        pd.testing.assert_frame_equal(getattr(ours, name), getattr(theirs, name))


def test_a_finding_keeps_its_id_when_new_imagery_moves_it():
    before = located(a=[gap(OVER_OAK)])
    after = located(a=[gap(OVER_OAK)], c=[gap((9.5, 5))])
    assert before.missing_ramps.id.tolist() == after.missing_ramps.id.tolist() != []


@pytest.mark.parametrize(
    "setting", [{"camera_height_m": 250}, {"min_score": 1}, {"cluster_distance_m": 0}]
)
def test_implausible_settings_are_refused(setting):
    with pytest.raises(InputError):
        LocateSettings(**setting)


def test_gps_that_errs_by_more_than_ramps_lie_apart_does_not_double_them():
    shifts = {"a": (2.5, -2.5), "b": (-2.5, 2), "c": (0, 0.5)}
    things = [ramp(xy) for xy in (OVER_3RD, OVER_OAK, (-6, 8), (-9, 5), (6, -8))]
    panoramas, sightings = SITE.photograph({name: (STOPS[name], things) for name in shifts})
    panoramas["lon"], panoramas["lat"] = SITE.lonlat(
        [np.add(STOPS[n], s) for n, s in shifts.items()]
    )
    assert locate(panoramas, sightings).ramps.views.tolist() == [3] * 5


def test_hundreds_of_frames_from_a_red_light_show_each_ramp_once():
    rng = np.random.default_rng(0)
    stops = {
        f"p{n}": (rng.normal(0, 0.1, 2), [ramp(rng.normal(xy, 0.2)) for xy in (OVER_3RD, OVER_OAK)])
        for n in range(300)
    }
    assert locate(*SITE.photograph(stops)).ramps.views.tolist() == [300, 300]


def test_two_peaks_on_one_gap_are_one_finding():
    double = [gap(OVER_OAK), gap((9.5, 5.5), 0.7)]
    assert located(a=double, c=double, d=double).missing_ramps.views.tolist() == [3]


def test_a_picture_that_shows_no_curb_does_not_speak_against_a_gap():
    weak = [gap(OVER_OAK, 0.55)]
    assert located(a=weak, b=CURBS, c=CURBS, d=CURBS).missing_ramps.empty
    result = located(a=[*weak, CURBS[1]], b=[], c=[], d=[])
    assert (len(result.missing_ramps), north_east(result).views) == (1, 1)


def shifted(city, which, by):
    xy = city.site.xy(GeoSeries.from_xy(city.panoramas.lon, city.panoramas.lat)) + np.outer(
        which, by
    )
    lon, lat = city.site.lonlat(xy)
    return city.panoramas.assign(lon=lon, lat=lat)


@pytest.mark.parametrize("by", [(6, 6), (10, 0), (-3, 8)])
def test_a_sequence_shifted_as_a_whole_is_fitted_to_the_streets(by, caplog):
    city = make_city(gps_m=0.5)
    panoramas = shifted(city, np.ones(45), by)
    result = locate(panoramas, city.sightings, derive(city.streets).places)
    assert min(city.score(result.missing_ramps, city.missing)[:2]) > 0.85
    assert "Moved 45 pictures" in caplog.text


def test_no_corner_is_fine_where_a_sequence_has_drifted():
    city = make_city()
    places = derive(city.streets).places
    panoramas = shifted(city, np.arange(45) < 5, (0, 7))
    fine = []
    for cameras in city.panoramas, panoramas:
        corners = locate(cameras, city.sightings, places).corners
        first = np.hypot(*city.site.xy(corners).T) < 20
        fine.append(corners.status[first].eq("ramp_seen").sum())
    assert fine[0] > fine[1] == 0

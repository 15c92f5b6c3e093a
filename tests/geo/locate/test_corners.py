"""What the curb and the faint sightings of a whole corner say of it."""

import numpy as np
import pytest

from rampgap.geo.locate import LocateSettings
from rampgap.geo.locate.locate import locate
from rampgap.geo.places.places import derive
from support.crossroads import ENDS, Site

SITE = Site()
CROSSROADS = derive(SITE.crossroads()).places
SETTINGS = LocateSettings({"ramp": 0.2, "missing_ramp": 0.4, "curb": 0.4, "occlusion": 0.2})
STOPS = {"a": (0, 0), "b": (-1, 4)}
TIP = (6, 6)
"""Of the north-east corner."""
UP_3RD = [((5, north), "curb", 0.9) for north in (7.5, 9, 10.5)]
ALONG_OAK = [((east, 5), "curb", 0.9) for east in (7.5, 9, 10.5)]
RETURN = UP_3RD + ALONG_OAK
FAINT_GAP = (TIP, "missing_ramp", 0.2)


def located(places=CROSSROADS, **seen):
    stops = {name: (STOPS[name], things) for name, things in seen.items()}
    return locate(*SITE.photograph(stops), places, SETTINGS)


def status(**seen):
    return located(**seen).corners.set_index("quadrant").status["NE"]


def test_a_faint_gap_is_reported_where_the_curb_runs_round_the_corner_with_no_ramp():
    result = located(a=[FAINT_GAP, *RETURN])
    assert SITE.xy(result.missing_ramps) == pytest.approx(np.array([TIP]), abs=0.1)
    assert result.support.sighting.tolist() == [0]


@pytest.mark.parametrize(
    "seen",
    [
        {"a": [FAINT_GAP]},
        {"a": [FAINT_GAP, *UP_3RD]},
        {"a": [FAINT_GAP, *UP_3RD], "b": ALONG_OAK},
        {"a": [FAINT_GAP, *RETURN, ((9, 5.5), "ramp", 0.1)]},
        {"a": RETURN, "b": RETURN},
    ],
    ids=["no curb", "one side", "sides in two pictures", "trace of a ramp", "curb alone"],
)
def test_less_than_that_is_neither_reported_nor_fine(seen):
    assert status(**seen) == "not_visible"


def test_plain_curb_does_not_raise_a_gap_away_from_the_corners():
    curb = [((east, 5), "curb", 0.9) for east in range(44, 57, 2)]
    seen = SITE.photograph({"a": ((50, -2), [((50, 5), "missing_ramp", 0.3), *curb])})
    for places in CROSSROADS, None:
        assert locate(*seen, places, SETTINGS).missing_ramps.empty


def test_one_faint_ramp_is_mapped_but_clears_its_corner_only_when_seen_again():
    faint, plain = ([(TIP, "ramp", score), *RETURN] for score in (0.6, 0.8))
    assert len(located(a=faint).ramps) == 1
    assert status(a=faint) == "not_visible"
    assert status(a=faint, b=faint) == status(a=plain) == "ramp_seen"


def test_curb_beside_a_ramp_does_not_answer_for_an_end_behind_a_van():
    ramp = [((5, 9), "ramp", 0.9), UP_3RD[0], ((5, 11.5), "curb", 0.9)]
    assert status(a=ramp) == "ramp_seen"
    assert status(a=[*ramp, ((7, 4), "occlusion", 0.6)]) == "not_visible"


def test_plain_curb_in_two_views_clears_the_top_of_a_tee():
    streets = SITE.layer([[(-80, 0), (80, 0)], [(0, 0), (0, -80)]], name=["Oak St", "3rd Ave"])
    tee = derive(streets).places
    curb = [((east, 5), "curb", 0.9) for east in range(-8, 9)]
    tops = [
        set(corners.status[corners.quadrant.isin(["NE", "NW"])])
        for corners in (located(tee, a=curb).corners, located(tee, a=curb, b=curb).corners)
    ]
    assert tops == [{"not_visible"}, {"no_ramp_expected"}]


def test_a_few_matches_do_not_set_the_height_of_every_other_camera():
    ramps = [(xy, "ramp", 0.9) for xy in ENDS]
    stops = {"a": ((0, -8), ramps), "b": ((0, 10), ramps)}
    stops |= {f"lone {n}": ((200 * n, 0), []) for n in range(1, 200)}
    panoramas, sightings = SITE.photograph(stops)
    higher = sightings.assign(y=0.5 + (sightings.y - 0.5) * 1.15)
    poses = locate(panoramas.assign(sequence=panoramas.panorama), higher).poses
    height = poses.set_index("panorama").height_m
    assert height["a"] > 2.6
    assert height["lone 1"] == pytest.approx(2.5, abs=0.01)

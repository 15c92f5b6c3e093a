import numpy as np
import pytest
from scipy.stats import binom, false_discovery_control

from rampgap.geo.io.units import parse_distance
from rampgap.geo.locate.clusters import _hot, find_clusters
from support.crossroads import Site


def cluster(site, gaps, corners=(), status=(), distance_m=100):
    missing = site.points(gaps, id=[f"M-{n}" for n in range(len(gaps))], streets="Oak St & 3rd Ave")
    return find_clusters(missing, site.points(corners, status=list(status)), distance_m), missing


@pytest.mark.parametrize("origin", [(0, 0), (18.9, 69.6), (179.9995, -16.8)])
def test_distance_is_real_at_any_latitude(origin):
    gaps = [(0, 0), (91, 0), (91, 91), (183, 91)]
    found, _ = cluster(Site(*origin), gaps, distance_m=parse_distance("300 ft"))
    assert found.of_missing.tolist() == ["C-0", "C-0", "C-0", "C-3"]
    assert found.clusters.missing.tolist() == [3, 1]
    assert found.clusters.is_valid.all()
    assert np.ptp(found.clusters.geometry[0].bounds[::2]) < 0.01


def test_an_outline_holds_its_ramps_and_counts_its_corners():
    corners = [(0, 0), (14, 0), (0, 14), (500, 0)]
    status = ["likely_missing", "ramp_seen", "not_visible", "ramp_seen"]
    found, missing = cluster(Site(), [(0, 1), (1, 0)], corners, status)
    (row,) = found.clusters.itertuples()
    assert missing.within(row.geometry).all()
    assert (row.corners_seen, row.corners_unseen, row.missing_rate) == (2, 1, 1.0)
    assert found.of_corners.tolist() == ["C-0", "C-0", "C-0", ""]


def test_a_hot_spot_is_many_missing_for_the_corners_seen_not_for_the_area():
    grid = np.mgrid[:60:10, :60:10].reshape(2, -1).T
    sparse = np.array([(2000 + 80 * n, 0) for n in range(6)])
    corners = np.vstack([grid, grid + np.array([0, 900]), sparse])
    status = np.array(["ramp_seen"] * len(corners), object)
    status[:6] = status[-6:] = "likely_missing"
    found, _ = cluster(Site(), corners[status == "likely_missing"], corners, status)
    assert found.clusters[["missing", "hot_spot"]].to_numpy().tolist() == [[6, False], [6, True]]


def test_an_unseen_corner_among_missing_ones_is_worth_a_visit():
    block = np.array([(0, 0), (14, 0), (0, 14), (14, 14)])
    status = [*["likely_missing"] * 3, "no_imagery", *["ramp_seen"] * 3, "no_imagery"]
    found, _ = cluster(Site(), block[:3], np.vstack([block, block + 900]), status)
    assert np.flatnonzero(found.worth_visit).tolist() == [3]


@pytest.mark.parametrize("seed", range(20))
def test_hot_spots_are_those_of_scipys_own_test(seed):
    random = np.random.default_rng(seed)
    seen = random.integers(0, 60, seed * 5)
    lacking = random.binomial(seen, random.choice([0.1, 0.3], len(seen)))
    chance = np.where(lacking > 2, binom.sf(lacking - 2, seen - 1, 0.12), 1)
    assert (_hot(lacking, seen, 0.12) == (false_discovery_control(chance) <= 0.1)).all()

"""Groups missing ramps by proximity, and finds where they are many for the corners seen."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import shapely
from geopandas import GeoDataFrame
from scipy.sparse import coo_array
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.special import bdtrc

from ...errors import InputError
from ...vocabulary import FLAWED, UNSEEN
from ..arrays import (
    Bools,
    Floats,
    Ints,
    Shapes,
    Texts,
    components,
    group_sums,
    length,
    members_of,
    nearest,
    pairs_between,
    pairs_within,
)
from ..frame import WGS84, LocalFrame
from ..names import texts_at

MAX_DISTANCE_M = 1000.0

_MARGIN_M = 12.0
_FALSE_DISCOVERIES = 0.1
_VISIT_RADIUS_M = 120.0
_VISIT_NEIGHBOURS = 3


@dataclass(frozen=True)
class Clustering:
    clusters: GeoDataFrame
    of_missing: Texts
    """The cluster id of each missing ramp."""
    of_corners: Texts
    """The id of the cluster within reach of each corner, or ""."""
    worth_visit: Bools
    """For each corner: it was not seen, and most of those seen around it lack a ramp."""


def check_cluster_distance(distance_m: float) -> None:
    if not 0 < distance_m <= MAX_DISTANCE_M:
        raise InputError(
            f"The cluster distance is {distance_m:g} m; choose one above 0 and up to "
            f"{MAX_DISTANCE_M:g} m."
        )


def find_clusters(missing: GeoDataFrame, corners: GeoDataFrame, distance_m: float) -> Clustering:
    """Missing ramps within `distance_m` of one another, directly or through others, are one."""
    check_cluster_distance(distance_m)
    frame = LocalFrame.around(missing, corners)
    by_id = np.argsort(missing["id"].to_numpy(object))
    xy, corner_xy = frame.points(missing)[by_id], frame.points(corners)
    first, second = pairs_within(xy, distance_m)
    group = components(len(xy), first, second)
    leaders = np.unique(group, return_index=True)[1]
    count = len(leaders)
    ids = np.array(
        [f"C-{id.removeprefix('M-')}" for id in missing["id"].iloc[by_id[leaders]]], object
    )

    seen = ~corners["status"].isin(UNSEEN).to_numpy()
    lacking = corners["status"].isin(FLAWED).to_numpy()
    around = np.append(group, -1)[nearest(corner_xy, xy, max(distance_m, _MARGIN_M))[0]]
    n_seen, n_unseen, n_lacking = (
        np.bincount(around[which & (around >= 0)], minlength=count)
        for which in (seen, ~seen, lacking)
    )
    n_missing = np.bincount(group, minlength=count)
    clusters = GeoDataFrame(
        {
            "id": ids,
            "missing": n_missing,
            "corners_seen": n_seen,
            "corners_unseen": n_unseen,
            "missing_rate": (n_missing / np.where(n_seen, n_seen, np.nan)).round(2),
            "hot_spot": _hot(n_lacking, n_seen, lacking.sum() / max(seen.sum(), 1)),
            "streets": _main_streets(group, missing["streets"].fillna("").iloc[by_id], count),
        },
        geometry=frame.unproject(outlines(xy, group, first, second)),
        crs=WGS84,
    )
    of_missing = ids[group][np.argsort(by_id)]
    return Clustering(
        clusters, of_missing, texts_at(ids, around), _worth_visit(corner_xy, seen, lacking)
    )


def outlines(xy: Floats, group: Ints, first: Ints, second: Ints) -> Shapes:
    """A band along each group's shortest links: it follows streets, where a hull covers blocks.

    `first` and `second` are the pairs that may be linked.
    """
    if not len(xy):
        return np.empty(0, object)
    links = coo_array((length(xy[first] - xy[second]) + 1, (first, second)), (len(xy), len(xy)))
    first, second = minimum_spanning_tree(links).nonzero()
    alone = np.setdiff1d(np.arange(len(xy)), np.append(first, second))
    lines = shapely.linestrings(np.stack([xy[first], xy[second]], axis=1))
    pieces = shapely.buffer(np.append(lines, shapely.points(xy[alone])), _MARGIN_M, quad_segs=3)
    owner = group[np.append(first, alone)]
    # Many small buffers and a cascaded union are far quicker than one large buffer.
    unions = [shapely.union_all(pieces[own]) for own in members_of(owner)]
    parts, owner = shapely.get_parts(unions, return_index=True)
    return shapely.multipolygons(parts, indices=owner)


def _hot(lacking: Ints, seen: Ints, usual: float) -> Bools:
    """A binomial test against the whole survey's share, with Benjamini and Hochberg's limit.

    One corner is left out of each cluster, since it is there by construction. `scipy.stats` has
    both steps, but loading it would add half a second to most commands.
    """
    chance = np.where(lacking > 2, bdtrc(lacking - 2, seen - 1, usual), 1)
    rising = np.sort(chance)
    passes = rising * len(rising) <= _FALSE_DISCOVERIES * np.arange(1, len(rising) + 1)
    return chance <= rising[passes].max(initial=-1)


def _worth_visit(xy: Floats, seen: Bools, lacking: Bools) -> Bools:
    unseen = np.flatnonzero(~seen)
    corner, neighbour, _ = pairs_between(xy[unseen], xy[seen], _VISIT_RADIUS_M)
    gaps = group_sums(unseen[corner], lacking[seen][neighbour], len(xy))
    return (gaps >= _VISIT_NEIGHBOURS) & (2 * gaps >= np.bincount(unseen[corner], None, len(xy)))


def _main_streets(group: Ints, streets: Iterable[str], count: int) -> list[str]:
    """The three streets of each cluster that have most of its missing ramps."""
    tallies: list[Counter[str]] = [Counter() for _ in range(count)]
    for number, names in zip(group, streets, strict=True):
        tallies[number].update(filter(None, names.split(" & ")))
    return [", ".join(name for name, _ in tally.most_common(3)) for tally in tallies]

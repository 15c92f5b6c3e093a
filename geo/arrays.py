"""Neighbors, groups and bearings on whole arrays of positions in meters."""

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from ..errors import InputError

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]
Bools = NDArray[np.bool_]
Shapes = NDArray[np.object_]
Texts = NDArray[np.object_]

MOST_PAIRS = 30_000_000
"""Of near positions, some 2 GB. 60,000 points in 400 square km make half as many within 1 km."""

_SAMPLED = 300


def pairs_within(xy: Floats, distance: float) -> tuple[Ints, Ints]:
    """Each pair of positions that near, once, with the lower index first."""
    tree = KDTree(xy)
    _refuse_crowd(xy, tree, distance, 2 * MOST_PAIRS)
    pairs = tree.query_pairs(distance, output_type="ndarray")
    pairs = pairs[np.argsort(pairs[:, 0] * len(xy) + pairs[:, 1])]
    return pairs[:, 0], pairs[:, 1]


def nearest_pairs(xy: Floats, distance: float, most: int) -> tuple[Ints, Ints]:
    """Like `pairs_within`, but only each one's `most` nearest, so that a crowd costs no more."""
    _, found = KDTree(xy, balanced_tree=False).query(xy, most + 1, distance_upper_bound=distance)
    row, rank = np.nonzero(found < len(xy))
    return distinct_pairs(row, found[row, rank], len(xy))


def distinct_pairs(first: Ints, second: Ints, count: int) -> tuple[Ints, Ints]:
    """Each pair of different things once, with the lower index first."""
    codes = (np.minimum(first, second) * count + np.maximum(first, second))[first != second]
    codes.sort()
    codes = codes[np.diff(codes, prepend=-1) != 0]
    return codes // count, codes % count


def pairs_between(these: Floats, those: Floats, distance: float) -> tuple[Ints, Ints, Floats]:
    """Indices into each, and the distance, of all pairs that near."""
    tree = KDTree(those)
    _refuse_crowd(these, tree, distance, MOST_PAIRS)
    pairs = KDTree(these).sparse_distance_matrix(tree, distance, output_type="ndarray")
    pairs = pairs[np.argsort(pairs["i"] * len(those) + pairs["j"])]
    return pairs["i"], pairs["j"], pairs["v"]


def _refuse_crowd(these: Floats, those: KDTree, distance: float, most: int) -> None:
    """The pairs are estimated from a sample, since counting them all would double the work."""
    if len(these) * those.n <= most:
        return
    sample = these[np.random.default_rng(0).integers(len(these), size=_SAMPLED)]
    near = those.query_ball_point(sample, distance, return_length=True)
    if near.mean() * len(these) > most:
        raise InputError(
            f"Too many points lie together, as many as {near.max():,} within {distance:.0f} m of "
            "one; remove those that share a position, as failed geocodes and a stuck GPS do."
        )


def nearest(these: Floats, those: Floats, limit: float = np.inf) -> tuple[Ints, Floats]:
    """For each of these, the nearest of those and its distance: -1 and infinity if none."""
    distance, index = KDTree(those).query(these, distance_upper_bound=limit)
    return np.where(np.isfinite(distance), index, -1), distance


def components(count: int, first: Ints, second: Ints) -> Ints:
    """A group number for each of `count` things, given the pairs that belong together."""
    links = coo_array((np.ones(len(first), bool), (first, second)), shape=(count, count))
    return connected_components(links, directed=False)[1].astype(np.intp)


def members_of(group: Ints) -> list[Ints]:
    """The indices of each group's members, in order of group."""
    order = np.argsort(group, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(group[order])) + 1) if len(group) else []


def group_sums(group: Ints, values: ArrayLike, count: int) -> Floats:
    """Sums over the first axis, by group."""
    values = np.asarray(values, float)
    if values.ndim == 1:
        return np.bincount(group, values, count).astype(float)
    return np.stack([group_sums(group, part, count) for part in np.moveaxis(values, 1, 0)], axis=1)


def group_means(group: Ints, xy: Floats, count: int) -> Floats:
    """The middle of each group; zero for an empty one."""
    return group_sums(group, xy, count) / np.maximum(np.bincount(group, None, count), 1)[:, None]


def group_max(group: Ints, values: ArrayLike, count: int, empty: float = 0.0) -> Floats:
    """The largest value of each group, and at least `empty`. NaN is passed over."""
    largest = np.full(count, empty)
    np.fmax.at(largest, group, np.asarray(values, float))
    return largest


def best_of_each(group: Ints, merit: ArrayLike) -> Ints:
    """The index of each group's best member, in order of group; the first of equals."""
    merit, count = np.fmax(merit, -np.inf), group.max(initial=-1) + 1
    best = np.flatnonzero(merit == group_max(group, merit, count, -np.inf)[group])
    first = np.full(count, len(group))
    np.minimum.at(first, group[best], best)
    return first[first < len(group)]


def match_one_to_one(these: Ints, those: Ints, cost: Floats) -> Ints:
    """Which of the candidate pairs are kept when the cheapest are taken first."""
    taken_here, taken_there, kept = set(), set(), []
    order = np.argsort(cost, kind="stable")
    for pair, this, that in np.column_stack([order, these[order], those[order]]).tolist():
        if this not in taken_here and that not in taken_there:
            taken_here.add(this)
            taken_there.add(that)
            kept.append(pair)
    return np.array(kept, np.intp)


def bearing_of(step: Floats) -> Floats:
    return np.degrees(np.arctan2(step[..., 0], step[..., 1])) % 360


def unit(bearing: ArrayLike) -> Floats:
    """One meter east and north along each bearing."""
    angle = np.radians(bearing)
    return np.stack([np.sin(angle), np.cos(angle)], axis=-1)


def length(step: Floats) -> Floats:
    return np.hypot(step[..., 0], step[..., 1])


def turn(degrees: ArrayLike) -> Floats:
    """The same angle, from -180 to 180."""
    return (np.asarray(degrees, float) + 180) % 360 - 180

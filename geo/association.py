"""Decides which sightings show the same thing."""

import numpy as np
from scipy.sparse import csr_array

from .arrays import Floats, Ints, best_of_each, pairs_within
from .rays import Estimates, inverse, times

_GATE = 14.0
"""Squared Mahalanobis distance: one true pair in a thousand is further apart."""
_RAMP_VARIANCE = 0.2
"""However many views agree, two groups may have marked different parts of one ramp."""
_SEEN_APART = 30.0
_SEARCH_M = 8.0


def associate(rays: Estimates, camera: Ints, kind: Ints) -> Ints:
    """A group number for each ray.

    Groups of one kind that are each other's best match merge, round after round. A camera that
    sees both tells that they are two things, which keeps the ramps of one corner apart.
    """
    count = len(camera)
    group = np.arange(count)
    first, second = pairs_within(np.column_stack([rays.xy, kind * 2 * _SEARCH_M]), _SEARCH_M)
    while len(first):
        distance, vagueness = _mismatch(rays.combined(group, count), first, second)
        near = distance < 2 * _GATE
        first, second, distance = first[near], second[near], distance[near]
        distance += _SEEN_APART * _seen_apart(group, camera, first, second)
        fits = distance < _GATE
        if not fits.any():
            break
        keep, absorb = _mutual_best(first[fits], second[fits], (distance + vagueness[near])[fits])
        renamed = np.arange(count)
        renamed[absorb] = keep
        renamed = np.unique(renamed, return_inverse=True)[1]
        group, count = renamed[group], count - len(absorb)
        first, second = _distinct_pairs(renamed[first], renamed[second], count)
    return group


def _mismatch(groups: Estimates, first: Ints, second: Ints) -> tuple[Floats, Floats]:
    """The two terms of the negative log-likelihood that a pair is one thing."""
    covariance = inverse(groups.information) + _RAMP_VARIANCE * np.array([1, 0, 1])
    both = covariance[first] + covariance[second]
    step = groups.xy[first] - groups.xy[second]
    distance = (step * times(inverse(both), step)).sum(axis=1)
    return distance, np.log(both[:, 0] * both[:, 2] - both[:, 1] ** 2)


def _seen_apart(group: Ints, camera: Ints, first: Ints, second: Ints) -> Floats:
    """The share of the smaller group's cameras that also see the other group."""
    sees = csr_array((np.ones(len(group)), (group, camera)))
    size = np.bincount(group)
    return sees[first].multiply(sees[second]).sum(axis=1) / np.minimum(size[first], size[second])


def _mutual_best(first: Ints, second: Ints, cost: Floats) -> tuple[Ints, Ints]:
    ends = np.column_stack([first, second]).ravel()
    favourite = best_of_each(ends, -np.repeat(cost, 2)) // 2
    mutual = np.bincount(favourite, minlength=len(first)) == 2
    return first[mutual], second[mutual]


def _distinct_pairs(first: Ints, second: Ints, count: int) -> tuple[Ints, Ints]:
    codes = (np.minimum(first, second) * count + np.maximum(first, second))[first != second]
    codes.sort()
    codes = codes[np.diff(codes, prepend=-1) != 0]
    return codes // count, codes % count

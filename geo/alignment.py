"""Shifts cameras so that their patterns of sightings overlap.

When GPS errs by more than the gap between two ramps, the nearest sighting is often the wrong one.
But the true pairs between two cameras all differ by the same shift, so they can outvote it.
"""

from dataclasses import replace

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import lsmr

from .arrays import best_of_each, group_sums, length, nearest_pairs, pairs_within
from .rays import Cameras, Rays, land
from .sightings import MISSING_RAMP
from .views import REACH_M

_FARTHEST_SHIFT_M = 12.0
_NEIGHBOURS = 20
_SAME_SHIFT_M = 2.0
_PAIR_ERROR_M = 1.2


def aligned(rays: Rays, cameras: Cameras, gps_m: float) -> Cameras:
    """The rays must be ordered by camera."""
    landings, count = land(rays, cameras), len(cameras.xy)
    near = landings.range_m < REACH_M
    xy, camera, kind = landings.xy[near], rays.camera[near], rays.label[near] == MISSING_RAMP
    first, second = nearest_pairs(
        np.column_stack([xy, kind * 100.0]), _FARTHEST_SHIFT_M, _NEIGHBOURS
    )
    apart = camera[first] != camera[second]
    first, second = first[apart], second[apart]
    shift = xy[first] - xy[second]
    couple = np.unique(camera[first] * count + camera[second], return_inverse=True)[1]

    this, that = pairs_within(np.column_stack([shift, couple * 100.0]), _SAME_SHIFT_M)
    this, that = np.append(this, that), np.append(that, this)
    distinct = (first[this] != first[that]) & (second[this] != second[that])
    this, that = this[distinct], that[distinct]
    votes = 1 + np.bincount(this, minlength=len(shift))
    shift = (shift + group_sums(this, shift[that], len(shift))) / votes[:, None]
    best = best_of_each(couple, 2 * votes - (length(shift) / (2 * gps_m)) ** 2)
    best = best[votes[best] > 1]

    if not len(best):
        return cameras
    weight = np.sqrt(votes[best] - 1) / _PAIR_ERROR_M
    identity = sparse.eye_array(count, format="csr")
    system = sparse.diags_array(weight) @ (
        identity[camera[second[best]]] - identity[camera[first[best]]]
    )
    moves = [lsmr(system, axis * weight, damp=1 / gps_m)[0] for axis in shift[best].T]
    return replace(cameras, xy=cameras.xy + np.column_stack(moves))

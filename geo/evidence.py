"""Weighs all that speaks for and against each thing, as log-odds."""

import numpy as np
from scipy.special import logit

from .arrays import Bools, Floats, Ints, group_max, group_sums, pairs_between
from .fusion import Fused
from .views import clarity
from .visibility import Looks

_SAME_VISIT_YEARS = 0.1
_HIT = 0.9
_SCORE_WEIGHT = 0.6
_MISS_WEIGHT = 0.7
_RANGE_BINS_M = np.arange(0.0, 30.0, 2.5)
_USUAL_RECALL = 0.65
_PRIOR_LOOKS = 20.0
_AT_CORNER_M = 7.0
_DEMOTION_M = 10.0
_DEMOTION = {"ramp": 1.0, "missing": 4.0}
_SAME_SPOT_M = 2.0
_SAME_END_M = 4.0
_OUTVOTED = -2.0


def weigh(fused: Fused, looks: Looks, from_corner_m: Floats) -> Floats:
    """One sighting at its threshold, from nearby and with nothing against it, comes to zero."""
    count, rays = len(fused.xy), fused.rays
    nearness = 0.4 + 0.6 * clarity(np.maximum(fused.range_m, 3.0))
    worth = np.maximum(_HIT + _SCORE_WEIGHT * np.minimum(rays.strength, 3.0), -0.0) * nearness
    support = group_sums(fused.group, worth, count)
    against = group_sums(looks.place, _misses(fused, looks), count)
    astray = np.clip((from_corner_m - _AT_CORNER_M) / _DEMOTION_M, 0, 1)
    astray *= np.where(fused.missing, _DEMOTION["missing"], _DEMOTION["ramp"])
    # Views of one place share their mistakes, so many count for less than their sum.
    views = np.bincount(fused.group, minlength=count)
    return (support - against - _HIT) / np.maximum(views, 1) ** 0.35 - astray


def newest(fused: Fused) -> Floats:
    """When each thing was last seen; minus infinity if unknown."""
    years = fused.cameras.years[fused.rays.camera]
    return group_max(fused.group, years, len(fused.xy), -np.inf)


def settle_conflicts(fused: Fused, odds: Floats, end: Ints, min_score: float) -> Floats:
    """Where one crossing end has both a ramp and a missing ramp, keep one.

    The ramp wins if it was seen as recently; the ramp for the other street has no say.
    """
    bar = logit(min_score)
    flagged = group_max(fused.group, fused.rays.strength >= 0, len(odds)) > 0
    ramps = np.flatnonzero(~fused.missing & ((odds >= bar) | (flagged & (odds > _OUTVOTED))))
    gaps = np.flatnonzero(fused.missing)
    near_ramp, near_gap, distance = pairs_between(fused.xy[ramps], fused.xy[gaps], _SAME_END_M)
    ramp, gap = ramps[near_ramp], gaps[near_gap]
    same_end = (end[ramp] == end[gap]) & (end[ramp] >= 0) & ~_seen_together(fused, ramp, gap)
    same = (distance < _SAME_SPOT_M) | same_end
    ramp, gap = ramp[same], gap[same]

    seen = newest(fused)
    outdated = np.isfinite(seen[ramp]) & (seen[ramp] + _SAME_VISIT_YEARS < seen[gap])
    reported = odds[gap] >= bar
    odds = odds.copy()
    np.maximum.at(odds, ramp[~outdated & reported], bar)
    odds[ramp[outdated & reported]] = -np.inf
    odds[gap[~outdated]] = -np.inf
    return odds


def _seen_together(fused: Fused, these: Ints, those: Ints) -> Bools:
    """Whether one picture flags both things, and so shows them to be two."""
    flagged = fused.rays.strength >= 0
    wanted = flagged & np.isin(fused.group, np.append(these, those))
    cameras: dict[int, set[int]] = {}
    for thing, camera in zip(fused.group[wanted], fused.rays.camera[wanted], strict=True):
        cameras.setdefault(thing, set()).add(camera)
    pairs = zip(these, those, strict=True)
    return np.array([bool(cameras.get(a, set()) & cameras.get(b, set())) for a, b in pairs], bool)


def _misses(fused: Fused, looks: Looks) -> Floats:
    """What each look that saw nothing counts against its thing."""
    cameras = len(fused.cameras.xy)
    hit = np.isin(looks.place * cameras + looks.camera, fused.group * cameras + fused.rays.camera)
    years = fused.cameras.years
    first_seen = -group_max(fused.group, -years[fused.rays.camera], len(fused.xy), -np.inf)
    # A ramp may have been built since an older picture was taken.
    earlier = years[looks.camera] < first_seen[looks.place] - _SAME_VISIT_YEARS
    could_see = looks.unhidden * ~(earlier & np.isfinite(first_seen[looks.place]))
    recall = np.zeros(len(hit))
    for kind in (fused.missing, ~fused.missing):
        own = kind[looks.place]
        others = np.bincount(fused.group, minlength=len(fused.xy))[looks.place] - hit
        sure = own & (others >= 2) & (could_see > 0.5)
        recall[own] = _recall(looks.range_m[sure], hit[sure], looks.range_m[own])
    return -_MISS_WEIGHT * np.log1p(-recall * could_see) * ~hit


def _recall(range_m: Floats, hit: Bools, at: Floats) -> Floats:
    """How often this detector sees, from each range, a thing that two other views vouch for."""
    bins = len(_RANGE_BINS_M)
    middles = _RANGE_BINS_M + _RANGE_BINS_M[1] / 2
    band = np.digitize(range_m, _RANGE_BINS_M) - 1
    hits = group_sums(band, hit, bins) + _PRIOR_LOOKS * _USUAL_RECALL * clarity(middles)
    return np.interp(at, middles, hits / (np.bincount(band, minlength=bins) + _PRIOR_LOOKS))

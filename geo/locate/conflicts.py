"""Weighs ramps and missing ramps against each other."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from ..arrays import Bools, Floats, Ints, group_max, pairs_between
from .anchoring import Anchors
from .fusion import Fused
from .scoring import AT_CORNER_M, SAME_VISIT_YEARS, flagged_views, newest

_SAME_SPOT_M, _SAME_END_M = 2.0, 4.0
_NEWER = 2.5
"""The log-odds by which the later picture is ahead: ramps get built, and now and then removed."""
_WELL_SEEN = 1.0
_DECISIVE = 2.0
_SAME_CORNER_M = 7.0
_BARE, _RAMPED = 1.0, 2.5
_FOLLOWED, _FOLLOWED_M = 1.0, 3.0
"""The further log-odds of a bare corner whose curb is traced that far to both sides of the gap."""
_TRACE = 2.7
"""Log-odds added to a ramp's: one far too faint to report still speaks against a bare corner."""


@dataclass(frozen=True)
class Weighed:
    """For each fused thing."""

    odds: Floats
    hint: Floats
    """The odds with nothing taken off for the corner's other ramp."""
    conflict: Bools
    """The pictures show both a ramp and a missing ramp here, so a person has to decide."""


def weigh_kinds(
    fused: Fused, odds: Floats, anchors: Anchors, followed_m: Floats, rejected: Bools, bar: float
) -> Weighed:
    """At one crossing end, each kind loses the log-odds of the other. `bar` is those to report.

    A well-seen gap stays reported unless its ramp is far better seen. A ramp that a person has
    `rejected` has no say, and nor has the ramp for the corner's other street. `followed_m` is
    how far the curb was traced to both sides of each thing.
    """
    ramps = np.flatnonzero(~fused.missing & ~rejected)
    ramp, gap = _rivals(fused, ramps, anchors.end)
    seen = newest(fused)
    dated = np.isfinite(seen[ramp]) & np.isfinite(seen[gap])
    years = np.subtract(seen[ramp], seen[gap], where=dated, out=np.zeros(len(ramp)))
    head_start = _NEWER * np.sign(years) * (abs(years) > SAME_VISIT_YEARS)

    count = len(odds)
    against = group_max(gap, np.logaddexp(0, odds[ramp] + head_start), count)
    against += group_max(ramp, np.logaddexp(0, odds[gap] - head_start), count)
    lead = odds[ramp] + head_start - odds[gap]
    contested = (odds[gap] >= max(bar, _WELL_SEEN)) & (odds[ramp] >= bar) & (lead < _DECISIVE)
    real = contested & (lead > -_DECISIVE)

    at_end = odds - against
    at_corner = anchors.distance_m < AT_CORNER_M
    weighed = at_end + _bareness(fused, odds, ramps, at_corner, followed_m)
    kept = np.append(gap[contested], ramp[real])
    weighed[kept] = np.maximum(weighed[kept], bar)
    conflict = np.isin(np.arange(count), np.append(gap[real], ramp[real]))
    return Weighed(weighed, np.maximum(weighed, at_end), conflict)


def _bareness(
    fused: Fused, odds: Floats, ramps: Ints, at_corner: Bools, followed_m: Floats
) -> Floats:
    """What a gap gains at a corner with no trace of a ramp, or loses at one that has a ramp.

    Ramps and curb are told far more surely than gaps, most of all in a city that is new to the
    model, so a faint gap will do where the curb runs on to both sides with no ramp in it.
    One ramp often serves both crossings, so a gap beside it has to be plain, or seen often.
    """
    thing, ramp, _ = pairs_between(fused.xy, fused.xy[ramps], _SAME_CORNER_M)
    ramped = group_max(thing, expit(odds[ramps[ramp]] + _TRACE), len(odds))
    gain = at_corner * (_BARE + _FOLLOWED * np.minimum(followed_m / _FOLLOWED_M, 1))
    loss = _RAMPED * ramped / np.maximum(flagged_views(fused), 1)
    return fused.missing * (gain * (1 - ramped) - loss)


def _rivals(fused: Fused, ramps: Ints, end: Ints) -> tuple[Ints, Ints]:
    """Each pair of a ramp and a gap that cannot both be true."""
    gaps = np.flatnonzero(fused.missing)
    near_ramp, near_gap, distance = pairs_between(fused.xy[ramps], fused.xy[gaps], _SAME_END_M)
    ramp, gap = ramps[near_ramp], gaps[near_gap]
    same_end = (end[ramp] == end[gap]) & (end[ramp] >= 0) & ~_seen_together(fused, ramp, gap)
    same = (distance < _SAME_SPOT_M) | same_end
    return ramp[same], gap[same]


def _seen_together(fused: Fused, these: Ints, those: Ints) -> Bools:
    """Whether one picture flags both things, and so shows them to be two."""
    flagged = fused.rays.strength >= 0
    wanted = flagged & np.isin(fused.group, np.append(these, those))
    cameras: dict[int, set[int]] = {}
    for thing, camera in zip(fused.group[wanted], fused.rays.camera[wanted], strict=True):
        cameras.setdefault(thing, set()).add(camera)
    pairs = zip(these, those, strict=True)
    return np.array([bool(cameras.get(a, set()) & cameras.get(b, set())) for a, b in pairs], bool)

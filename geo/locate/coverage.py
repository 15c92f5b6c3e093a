"""What can honestly be said of each corner. It is fine only by what was seen, never by silence."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from ...vocabulary import CURB, NO_WALKWAY, OCCLUSION
from ..arrays import (
    Bools,
    Floats,
    Ints,
    best_of_each,
    group_sums,
    match_one_to_one,
    nearest,
    pairs_between,
)
from ..places.views import REACH_M
from .fusion import Fused
from .rays import Cameras, Rays, land
from .visibility import look_at

_CLEAR = 0.7
_USEFUL = 0.3
_HINT_M = 7.0
_HINT_SCORE = 0.1
_GAP_SCORE, _FAINT_GAP_SCORE, _GAP_HINT_M = 0.5, 0.3, 5.0
_SURE_SCORE, _PLAIN_SCORE = 0.8, 0.9
_CLEARING_SCORE = 0.75
_SERVES_M = 3.0
"""A ramp at the tip of a corner is this near to both of its crossing ends."""
_OWN_END_M = 10.0
_FLANK_M = 0.8


@dataclass(frozen=True)
class Judged:
    """For each fused thing."""

    score: Floats
    hint: Floats
    """At least the score: how much it speaks against calling its corner fine."""
    reported: Bools
    conflict: Bools
    corner: Ints
    followed_m: Floats
    """How far the curb was traced to both sides of it."""

    def by_corner(self, which: Bools, count: int) -> Ints:
        """How many of those things each of `count` corners has."""
        return np.bincount(self.corner[which & (self.corner >= 0)], minlength=count)


@dataclass(frozen=True)
class Ends:
    """The crossing ends. A corner that no streets placed has none."""

    xy: Floats
    corner: Ints


@dataclass(frozen=True)
class Coverage:
    """For each corner."""

    ramps: Ints
    missing: Ints
    unclear: Bools
    """A crossing end was not seen, its ramp is faint, or there is a sign of an unreported gap."""
    plainly_bare: Bools
    """In clear view, with no sign of a ramp or of a crossing that needs one."""
    unsure: Bools
    """Further views might change a finding."""
    views: Ints
    newest_camera: Ints


def cover(xy: Floats, ends: Ends, fused: Fused, judged: Judged, others: Rays) -> Coverage:
    """`xy` are the corners; `others` the sightings of curbs, bare roadsides and obstacles."""
    count = len(xy)
    things = partial(judged.by_corner, count=count)

    def at_every_end(which: Bools) -> Bools:
        return np.bincount(ends.corner[~which], minlength=count) == 0

    looks = look_at(ends.xy, fused.cameras, others)
    curb, roadside = (
        looks.show(others[others.label == label], fused.cameras) for label in (CURB, NO_WALKWAY)
    )

    def views(which: Bools, clarity: float) -> Floats:
        return group_sums(looks.place, which & (looks.clarity >= clarity), len(ends.xy))

    found = _with_finding(ends, fused, judged)
    seen = found | (views(curb | roadside, _USEFUL) > 0)
    seen |= _flanked(count, fused, judged, others)[ends.corner]
    gap_hinted = _gap_hinted(xy, fused, judged, at_every_end(found))
    # Plain curb is also how an overlooked gap looks. It clears only the top of a T, in two views.
    end_count = np.bincount(ends.corner, minlength=count)
    straight = (end_count == 1)[ends.corner]
    bare = (views(roadside, _CLEAR) >= 1) | straight & (views(curb | roadside, _CLEAR) >= 2)
    hints = things(judged.hint >= _HINT_SCORE)
    obstructed = _obstructed(xy, fused.cameras, others[others.label == OCCLUSION])
    return Coverage(
        things(judged.reported & ~fused.missing),
        things(judged.reported & fused.missing),
        ~at_every_end(seen) | gap_hinted | _only_faint_ramps(count, fused, judged),
        (end_count > 0) & at_every_end(bare) & (hints == 0) & ~obstructed,
        things((judged.score >= 2 * _HINT_SCORE) & (judged.score < _SURE_SCORE)) > 0,
        *_views(xy, fused, judged, others),
    )


def _with_finding(ends: Ends, fused: Fused, judged: Judged) -> Bools:
    """A finding speaks for one end of its corner, or for both if it lies between them."""
    # A low threshold lists faint ramps, but does not make them evidence.
    found = np.flatnonzero(judged.reported & (fused.missing | (judged.score >= 0.5)))
    end, thing, distance = pairs_between(ends.xy, fused.xy[found], _OWN_END_M)
    own = ends.corner[end] == judged.corner[found[thing]]
    end, thing, distance = end[own], thing[own], distance[own]
    between = (distance < _SERVES_M) & ~fused.missing[found[thing]]
    matched = end[match_one_to_one(end, thing, distance)]
    return np.isin(np.arange(len(ends.xy)), np.append(matched, end[between]))


def _gap_hinted(xy: Floats, fused: Fused, judged: Judged, all_found: Bools) -> Bools:
    """Whether a gap that is not reported is still too likely for its corner to read as fine."""
    count, unreported = len(xy), fused.missing & ~judged.reported

    def beside(which: Bools) -> Bools:
        return nearest(xy, fused.xy[unreported & which], _GAP_HINT_M)[0] >= 0

    outweighed = beside(judged.hint >= _GAP_SCORE)
    # With a finding at every end, a faint gap is the curb between them, or a driveway.
    faint = (
        judged.by_corner(unreported & (judged.hint >= _FAINT_GAP_SCORE), count) > 0
    ) & ~all_found
    # Poor light weakens both kinds alike, so a lone ramp must be plain to beat a recurring gap.
    ramps = judged.reported & ~fused.missing
    plain = judged.by_corner(ramps & (judged.score >= _PLAIN_SCORE), count) > 0
    weak = (judged.by_corner(ramps, count) < 2) & ~plain
    recurring = beside(np.bincount(fused.group) >= 2) & weak
    return outweighed | faint | recurring


def _only_faint_ramps(count: int, fused: Fused, judged: Judged) -> Bools:
    """Whether it is too likely that all of a corner's sightings of ramps are wrong.

    Ramps are flagged generously, and a faint one in a single picture is often a driveway.
    """
    corner = judged.corner[fused.group]
    own = (corner >= 0) & ~fused.missing[fused.group]
    all_wrong = np.ones(count)
    np.multiply.at(all_wrong, corner[own], 1 - fused.rays.score[own])
    faint = 1 - all_wrong < _CLEARING_SCORE
    return faint & (judged.by_corner(judged.reported & ~fused.missing, count) > 0)


def _flanked(count: int, fused: Fused, judged: Judged, others: Rays) -> Bools:
    """Whether the curb was followed on both sides of a ramp, with no obstacle near.

    Streets place a corner only to a few meters, so this goes by where the pictures put it.
    """
    obstacles = others[(others.label == OCCLUSION) & (others.strength >= 0)]
    ramps = judged.reported & (judged.score >= 0.5) & ~fused.missing
    clear = (judged.followed_m >= _FLANK_M) & ~_obstructed(fused.xy, fused.cameras, obstacles)
    return judged.by_corner(ramps & clear, count) > 0


def _obstructed(xy: Floats, cameras: Cameras, obstacles: Rays) -> Bools:
    """Even a faint sign of an obstacle may be why no ramp was seen."""
    landings = land(obstacles, cameras)
    return nearest(xy, landings.xy[landings.range_m < REACH_M], _HINT_M)[0] >= 0


def _views(xy: Floats, fused: Fused, judged: Judged, others: Rays) -> tuple[Ints, Ints]:
    """How many pictures were near enough or did show something there, and the newest of them."""
    cameras, looks = fused.cameras, look_at(xy, fused.cameras, others)
    supports = judged.reported[fused.group] & (judged.corner[fused.group] >= 0)
    useful = looks.clarity >= _USEFUL
    place = np.append(looks.place[useful], judged.corner[fused.group[supports]])
    camera = np.append(looks.camera[useful], fused.rays.camera[supports])
    place, camera = np.divmod(np.unique(place * len(cameras.xy) + camera), max(len(cameras.xy), 1))
    latest = best_of_each(place, np.nan_to_num(cameras.years[camera], nan=-np.inf))
    newest_camera = np.full(len(xy), -1)
    newest_camera[place[latest]] = camera[latest]
    return np.bincount(place, minlength=len(xy)), newest_camera

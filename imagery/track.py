"""Strings photos into the drives or walks that took them, and finds the direction of travel."""

import math
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from posixpath import dirname

from .area import EARTH
from .photo import Photo

_LONGEST_GAP_M = 50.0
_LONGEST_GAP_S = 180.0
_LEAST_STEP_M = 2.0
_SHARPEST_TURN = 120.0


def tracks(photos: Sequence[Photo]) -> Iterator[list[Photo]]:
    """Runs of one camera in one folder, in the order taken, cut at gaps in time or space."""
    track: list[Photo] = []
    for photo in sorted(photos, key=_order):
        if track and not _follows(track[-1], photo):
            yield track
            track = []
        track.append(photo)
    if track:
        yield track


def courses(track: Sequence[Photo]) -> list[float | None]:
    """The direction of travel at each photo; None where the track stands or doubles back."""
    # While the camera stands, its fixes wander: such photos share the first one's direction.
    stops, stop_of = [track[0]], []
    for photo in track:
        if step(stops[-1], photo)[1] >= _LEAST_STEP_M:
            stops.append(photo)
        stop_of.append(len(stops) - 1)
    steps = [step(*pair) for pair in pairwise(stops)]
    if not steps:
        return [None] * len(track)
    at_stops = [_tangent(*pair) for pair in pairwise([steps[0], *steps, steps[-1]])]
    return [at_stops[stop] for stop in stop_of]


def step(start: Photo, end: Photo) -> tuple[float, float]:
    """Bearing and metres."""
    bearing, _, metres = EARTH.inv(*start.position or (), *end.position or ())
    return bearing % 360, metres


def turn(start: float, end: float) -> float:
    """From one bearing to another, clockwise, within half a circle."""
    return math.remainder(end - start, 360)


def _tangent(before: tuple[float, float], after: tuple[float, float]) -> float | None:
    """Of the arc through three positions, which leans towards the shorter step."""
    bend = turn(before[0], after[0])
    if abs(bend) > _SHARPEST_TURN:
        return None
    return (before[0] + bend * before[1] / (before[1] + after[1])) % 360


def _follows(last: Photo, photo: Photo) -> bool:
    return (
        _rig(last) == _rig(photo)
        and (photo.seconds or 0) - (last.seconds or 0) <= _LONGEST_GAP_S
        and step(last, photo)[1] <= _LONGEST_GAP_M
    )


def _rig(photo: Photo) -> tuple[str, str]:
    return dirname(photo.name), photo.camera


def _order(photo: Photo) -> tuple[object, ...]:
    counting = re.sub(r"\d+", lambda digits: digits[0].zfill(20), photo.name)
    return _rig(photo), photo.seconds or 0, counting

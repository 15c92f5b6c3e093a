"""Settles which way each photo of a track faces."""

from collections.abc import Sequence
from dataclasses import dataclass

from .photo import Photo
from .track import courses


@dataclass(frozen=True)
class Mounting:
    offset: float = 0.0
    """From the direction of travel to the picture's centre, clockwise."""
    follows_track: bool = False
    """Whether to ignore the headings that the photos record."""


def headings(track: Sequence[Photo], mounting: Mounting) -> list[float | None]:
    """A camera that writes 0 all along a track means that it does not know."""
    records = not mounting.follows_track and any(photo.heading for photo in track)
    settled = []
    for photo, course in zip(track, courses(track), strict=True):
        if photo.course is not None and not mounting.follows_track:
            course = photo.course
        if records and photo.heading is not None:
            settled.append(photo.heading % 360)
        else:
            settled.append(None if course is None else (course + mounting.offset) % 360)
    return settled

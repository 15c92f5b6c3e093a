"""What every source of panoramas offers."""

from dataclasses import dataclass
from datetime import datetime
from typing import Protocol


@dataclass(frozen=True)
class Panorama:
    """Where and how one 360-degree picture was taken. Angles are degrees, positions WGS 84."""

    panorama: str
    """Its id, stable across runs, and all that the source needs to fetch it again."""
    source: str
    lon: float
    lat: float
    heading: float | None
    """Bearing of the whole sphere's centre column, clockwise from north."""
    pitch: float | None = None
    """Positive up."""
    roll: float | None = None
    """Positive when the right side dips."""
    captured: datetime | None = None
    """In UTC."""
    sequence: str = ""
    author: str = ""
    licence: str = ""
    link: str = ""
    extent: tuple[float, float, float, float] = (0.0, 0.0, 1.0, 1.0)
    """Left, top, right and bottom of a cropped picture within the whole sphere."""
    address: str = ""
    """Where the picture lies, if that is known, lasting and no secret."""


class Source(Protocol):
    """Both methods may be called from many threads."""

    def search(self, lon: float, lat: float, radius_m: float) -> list[Panorama]:
        """All panoramas within the radius. Raises ServiceError: a failure never reads as none."""

    def fetch(self, panorama: Panorama, min_width: int) -> bytes:
        """The smallest whole picture at least that wide, or else the largest there is."""

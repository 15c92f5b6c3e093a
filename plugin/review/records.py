"""The engine's replies, as records."""

from __future__ import annotations

import base64
from dataclasses import dataclass, fields
from typing import Any

from qgis.PyQt.QtGui import QImage

from ..engine.launcher import Event
from ..maps.words import place_name


def _known(record: Any, reply: Event) -> Event:
    return {field.name: reply[field.name] for field in fields(record)}


@dataclass(frozen=True)
class Item:
    item: str
    layer: str
    lon: float
    lat: float
    streets: str
    quadrant: str
    score: float | None
    verdict: str
    reason: str

    @classmethod
    def of(cls, reply: Event) -> Item:
        return cls(**_known(cls, reply))

    @property
    def key(self) -> tuple[str, str]:
        return self.layer, self.item

    @property
    def name(self) -> str:
        return place_name(self.streets, self.quadrant)


@dataclass(frozen=True)
class View:
    captured: str
    author: str
    licence: str
    link: str
    distance_m: float


@dataclass(frozen=True)
class Details:
    street_view: str
    views: list[View]
    similar: list[Item]
    """Findings already judged that look like this one."""

    @classmethod
    def of(cls, reply: Event) -> Details:
        views = [View(**_known(View, view)) for view in reply["views"]]
        return cls(reply["street_view"], views, list(map(Item.of, reply["similar"])))


@dataclass(frozen=True)
class Picture:
    """`image` is null if the survey has no picture of the place, and `heat` unless asked for."""

    image: QImage
    heat: QImage
    x: float
    y: float

    @classmethod
    def of(cls, reply: Event) -> Picture:
        image, heat = (
            QImage.fromData(base64.b64decode(reply[key] or "")) for key in ("jpeg", "heat")
        )
        return cls(image, heat, reply["x"], reply["y"])

"""Runs `geo`'s fusion on a survey's sightings, tile by tile, so that memory stays bounded."""

import logging
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ... import geo
from ...geo.arrays import Bools, Floats
from ...geo.frame import LocalFrame
from ...geo.locate import LocateSettings
from ...geo.locate.locate import Located, locate
from ...geo.places.places import Places
from ...geo.places.views import is_flat
from ..store.file import Survey
from ..store.panoramas import READ, read_panoramas

PANORAMAS_A_TILE = 2000

_MARGIN_M = 100.0
"""A tile also takes in what lies this near, so that both sides of a border see the same."""


@dataclass(frozen=True)
class _Tile:
    low: Floats
    high: Floats

    def holds(self, xy: Floats, margin_m: float = 0.0) -> Bools:
        return np.asarray(((xy >= self.low - margin_m) & (xy < self.high + margin_m)).all(axis=1))


def fuse(
    survey: Survey,
    places: Places,
    settings: LocateSettings,
    *,
    only: Collection[str] | None = None,
    unread: pd.DataFrame | None = None,
    failed: Collection[str] = (),
    tile_size: int = PANORAMAS_A_TILE,
) -> Located:
    """Locate from the panoramas in use, or `only` from those. Sightings are known by fid."""
    rejected = survey.read("ramps", ["found_lon", "found_lat"], verdict="rejected").dropna()
    rejected = rejected.rename(columns={"found_lon": "lon", "found_lat": "lat"})

    def within(ids: pd.Series, places: Places, unread: pd.DataFrame | None) -> Located:
        panoramas, sightings = _evidence(survey, ids.tolist())
        return locate(
            panoramas, sightings, places, settings, unread=unread, failed=failed, rejected=rejected
        )

    which: dict[str, Any] = {"used": True} if only is None else {"id": only}
    cameras = survey.read("panoramas", ["id", "lon", "lat"], state=READ, **which)
    if len(cameras) <= tile_size:
        return within(cameras["id"], places, unread)

    frame = LocalFrame(cameras["lon"], cameras["lat"])
    unread = cameras[:0] if unread is None else unread
    camera_xy, unread_xy = (frame.xy(table["lon"], table["lat"]) for table in (cameras, unread))
    junction_xy = frame.points(places.intersections)
    everywhere = _Tile(np.full(2, -np.inf), np.full(2, np.inf))
    parts = []
    with geo_kept_quiet(logging.WARNING):
        for tile in _tiles(everywhere, camera_xy, tile_size):
            near = places_at(places, tile.holds(junction_xy, _MARGIN_M))
            ids = cameras["id"][tile.holds(camera_xy, _MARGIN_M)]
            located = within(ids, near, unread[tile.holds(unread_xy, _MARGIN_M)])
            parts.append(_owned(located, near, tile, frame))
    return _joined(parts)


@contextmanager
def geo_kept_quiet(level: int) -> Iterator[None]:
    """For passes whose remarks would be repeated, or belied, by the next."""
    logger = logging.getLogger(geo.__name__)
    before = logger.level
    logger.setLevel(max(level, before))
    try:
        yield
    finally:
        logger.setLevel(before)


def _evidence(survey: Survey, ids: list[str]) -> tuple[pd.DataFrame, pd.DataFrame]:
    columns = ["fid", "panorama", "x", "y", "label", "score"]
    sightings = survey.read("sightings", columns, panorama=ids).set_index("fid")
    panoramas = read_panoramas(survey, id=ids)
    # Only the picture itself tells how far down a flat photo reaches.
    flat = panoramas["panorama"][is_flat(panoramas)]
    sides = ["band_left", "band_top", "band_right", "band_bottom"]
    bands = survey.read("pictures", ["id", *sides], id=flat).set_index("id")
    shown = dict(zip(bands.index, bands.itertuples(index=False, name=None), strict=True))
    panoramas["extent"] = list(map(shown.get, panoramas["panorama"], panoramas["extent"]))
    return panoramas, sightings


def _tiles(tile: _Tile, xy: Floats, size: int) -> Iterator[_Tile]:
    """Halve the longer side until few enough points are left."""
    axis = np.arange(2) == np.ptp(xy, axis=0).argmax()
    middle = np.median(xy, axis=0)
    halves = [
        _Tile(tile.low, np.where(axis, middle, tile.high)),
        _Tile(np.where(axis, middle, tile.low), tile.high),
    ]
    if len(xy) <= size or not halves[0].holds(xy).any():
        yield tile
        return
    for half in halves:
        yield from _tiles(half, xy[half.holds(xy)], size)


def places_at(places: Places, which: Bools) -> Places:
    """Those intersections, with their corners and crossing ends."""
    junctions = places.intersections[which].reset_index(drop=True)
    corners, ends = (
        layer[layer["intersection"].isin(junctions["id"])].reset_index(drop=True)
        for layer in (places.corners, places.crossing_ends)
    )
    return Places(junctions, corners, ends)


def _owned(located: Located, places: Places, tile: _Tile, frame: LocalFrame) -> Located:
    """What this tile answers for. An intersection goes whole to one tile, and so does a corner."""

    def inside(layer: pd.DataFrame, parent: str, parents: pd.Series) -> pd.Series:
        by_itself = tile.holds(frame.points(layer))
        return layer[parent].map(parents).where(layer[parent].isin(parents.index), by_itself)

    junctions = places.intersections
    own_junctions = pd.Series(tile.holds(frame.points(junctions)), junctions["id"])
    own_corners = inside(located.corners, "intersection", own_junctions).astype(bool)
    ramps, missing = (
        layer[inside(layer, "corner", own_corners.set_axis(located.corners["id"])).astype(bool)]
        for layer in (located.ramps, located.missing_ramps)
    )
    support, poses = located.support, located.poses
    return Located(
        ramps,
        missing,
        support[support["finding"].isin([*ramps["id"], *missing["id"]])],
        located.corners[own_corners],
        poses[tile.holds(frame.xy(poses["lon"], poses["lat"]), _MARGIN_M / 4)],
    )


def _joined(parts: list[Located]) -> Located:
    def whole(name: str, key: str = "id") -> pd.DataFrame:
        table = pd.concat([getattr(part, name) for part in parts], ignore_index=True)
        return table.drop_duplicates(key, ignore_index=True)

    support, poses = whole("support", "sighting"), whole("poses", "panorama")
    return Located(whole("ramps"), whole("missing_ramps"), support, whole("corners"), poses)

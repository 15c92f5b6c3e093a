"""Turns a user's streets or points into intersections, corners and crossing ends."""

import logging
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import shapely
from geopandas import GeoDataFrame

from ...errors import InputError
from ..arrays import (
    Floats,
    Ints,
    Texts,
    components,
    group_max,
    group_means,
    length,
    pairs_within,
    unit,
)
from ..frame import WGS84, LocalFrame
from ..io.layers import tidy_layer
from ..names import COMPASS, geohash, joined, numbered, quadrant, twist_of
from .corners import Layout, lay_out
from .crossings import follow_marks
from .fields import StreetChoices
from .junctions import find_legs
from .streets import StreetLines, StreetReading, street_names

FROM_STREETS = "streets"
MAPPED = "mapped"
ASSUMED = "assumed"
FROM_EVIDENCE = "evidence"
MOST_STREETS = 500_000
"""Features of a layer of places. So many streets take some 4 GB."""

_MID_BLOCK_LEGS = 2
_ASSUMED_RADIUS_M = 9.0
_SAME_POINT_M = 5.0
_POINTS, _AREAS = 0, 2

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Places:
    """Point layers in WGS 84, each ordered by id."""

    intersections: GeoDataFrame
    """id, streets, legs (2 in mid-block, 0 if unknown), radius_m (to the farthest corner)."""
    corners: GeoDataFrame
    """id, intersection, streets, quadrant, basis (streets, mapped, assumed or evidence)."""
    crossing_ends: GeoDataFrame
    """id, corner, intersection, crosses (a street's name), bearing (of the way across)."""

    @classmethod
    def none(cls) -> Self:
        empty = _around_points(np.empty((0, 2)), np.empty(0, object), LocalFrame([], []))
        return cls(empty.intersections, empty.corners, empty.crossing_ends)


def is_area(layer: GeoDataFrame) -> bool:
    return bool((shapely.get_dimensions(layer.geometry.to_numpy()) == _AREAS).all())


@dataclass(frozen=True)
class LoadedPlaces:
    places: Places
    streets: GeoDataFrame | None = None
    """id, name, walkable (a freeway is not), off_ground. Empty for a layer of points."""
    credit: str = ""


def derive(
    layer: GeoDataFrame, choices: StreetChoices | None = None, within: GeoDataFrame | None = None
) -> LoadedPlaces:
    """The places of a layer that lie `within` some areas, and the streets that they come from."""
    layer = _single_parts(layer)
    lines = StreetLines(layer, choices or StreetChoices())
    if lines.outnumber_points():
        lines.report()
        derived = LoadedPlaces(_from_streets(lines), lines.rows(), lines.credit)
    else:
        derived = LoadedPlaces(_from_points(_points_of(layer)), lines.rows()[:0])
    if within is not None:
        derived = replace(derived, places=_inside(derived.places, within.to_crs(WGS84)))
    if derived.places.intersections.empty:
        raise InputError(
            "No three streets meet there; choose street centerlines that form intersections, "
            "or a layer of intersection points."
        )
    return derived


def describe(layer: GeoDataFrame, choices: StreetChoices) -> StreetReading:
    """Which fields would be used, and which lines left out."""
    lines = StreetLines(_single_parts(layer), choices)
    if not lines.outnumber_points():
        raise InputError("This layer holds points; only street centerlines have these choices.")
    return lines.reading()


def _single_parts(layer: GeoDataFrame) -> GeoDataFrame:
    if len(layer) > MOST_STREETS:
        raise InputError(
            f"The layer of places has {len(layer):,} features, and a survey takes at most "
            f"{MOST_STREETS:,}; clip it to your town or district."
        )
    layer = tidy_layer(layer, "of places")
    while (shapely.get_type_id(layer.geometry.to_numpy()) > shapely.GeometryType.POLYGON).any():
        layer = layer.explode(ignore_index=True)
    if is_area(layer):
        raise InputError("This layer holds areas; choose street centerlines or intersections.")
    return layer


def _points_of(layer: GeoDataFrame) -> GeoDataFrame:
    is_point = shapely.get_dimensions(layer.geometry.to_numpy()) == _POINTS
    if others := int((~is_point).sum()):
        logger.warning("Left out %d geometries that are not points like the rest.", others)
    return layer[is_point]


def _from_streets(lines: StreetLines) -> Places:
    frame = lines.frame()
    streets = lines.streets(frame)
    legs = find_legs(streets)
    layout, centres = follow_marks(
        lay_out(legs, streets), legs.centres, streets, lines.marks(frame)
    )
    end_junction = layout.corner_junction[layout.end_corner]
    mid_block = end_junction >= len(legs.centres)
    junction = np.append(legs.junction, end_junction[mid_block])
    street = np.append(legs.street, layout.end_street[mid_block])
    by_name = np.argsort(street)
    names = joined(junction[by_name], streets.name[street[by_name]], len(centres), " & ")
    leg_count = np.full(len(centres), _MID_BLOCK_LEGS)
    leg_count[: len(legs.centres)] = np.bincount(legs.junction, ~legs.divided)
    return _named(centres, names, leg_count, layout, streets.name[layout.end_street], frame)


def _from_points(layer: GeoDataFrame) -> Places:
    frame = LocalFrame.around(layer)
    xy, names = frame.points(layer), street_names(layer)
    group = components(len(xy), *pairs_within(xy, _SAME_POINT_M))
    count, by_name = group.max() + 1, np.argsort(names)
    if count < len(xy):
        logger.info("Merged %d points into others at the same place.", len(xy) - count)
    names = joined(group[by_name], names[by_name], count, " & ")
    return _around_points(group_means(group, xy, count), names, frame)


def _around_points(centres: Floats, names: Texts, frame: LocalFrame) -> Places:
    """A point tells nothing of its streets, so four corners stand in until imagery is read."""
    junction = np.repeat(np.arange(len(centres)), 4)
    bearing = np.tile([45.0, 135.0, 225.0, 315.0], len(centres))
    bearing += frame.north(*frame.lonlat(centres))[junction]
    xy = centres[junction] + unit(bearing) * _ASSUMED_RADIUS_M
    none = np.zeros(len(xy), bool)
    no_ends = xy[:0], junction[:0], junction[:0], bearing[:0]
    layout = Layout(xy, junction, bearing, none, none, *no_ends)
    return _named(centres, names, np.zeros(len(centres), np.intp), layout, names[:0], frame)


def _named(
    centres: Floats, streets: Texts, legs: Ints, layout: Layout, crosses: Texts, frame: LocalFrame
) -> Places:
    lonlat = frame.lonlat(centres)
    ids, north = numbered(geohash(*lonlat)), frame.north(*lonlat)
    junction = layout.corner_junction
    radius = group_max(junction, length(layout.corner_xy - centres[junction]), len(ids))
    lies = layout.corner_bearing - north[junction]
    extra = layout.corner_extra
    twist = twist_of(junction[~extra], lies[~extra], len(ids))[junction]
    nearest_point = np.array(COMPASS, object)[np.round(lies / 45).astype(int) % 8]
    quadrants = np.where(extra, nearest_point, quadrant(lies, twist))
    corner_ids = numbered(ids[junction] + "-" + quadrants)
    end_junction = junction[layout.end_corner]
    crossing = (layout.end_bearing - north[end_junction]) % 360
    facing = np.array(list("nesw"), object)[np.round(crossing / 90).astype(int) % 4]
    layers = [
        frame.layer(centres, id=ids, streets=streets, legs=legs, radius_m=radius.round(1)),
        frame.layer(
            layout.corner_xy,
            id=corner_ids,
            intersection=ids[junction],
            streets=streets[junction],
            quadrant=quadrants,
            basis=np.select(
                [layout.corner_mapped, legs[junction] > 0], [MAPPED, FROM_STREETS], ASSUMED
            ),
        ),
        frame.layer(
            layout.end_xy,
            id=numbered(corner_ids[layout.end_corner] + "-" + facing),
            corner=corner_ids[layout.end_corner],
            intersection=ids[end_junction],
            crosses=crosses,
            bearing=crossing.round(1),
        ),
    ]
    return Places(*(layer.sort_values("id", ignore_index=True) for layer in layers))


def _inside(places: Places, area: GeoDataFrame) -> Places:
    _, inside = places.intersections.sindex.query(area.geometry, "intersects")
    intersections = places.intersections.iloc[np.unique(inside)].reset_index(drop=True)
    corners, ends = (
        layer[layer["intersection"].isin(intersections["id"])].reset_index(drop=True)
        for layer in (places.corners, places.crossing_ends)
    )
    return Places(intersections, corners, ends)

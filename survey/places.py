"""The places that a survey covers. Each scan adds to them."""

from pathlib import Path

import geopandas as gpd
import numpy as np

from ..geo.arrays import nearest
from ..geo.frame import LocalFrame
from ..geo.layers import read_layer, tidy_layer
from ..geo.places import Places, derive_places, is_area
from .file import Survey

PlacesInput = Path | str | gpd.GeoDataFrame

_SAME_JUNCTION_M = 15.0


def load_places(
    places: PlacesInput | None, layer: str | None = None, overpass_url: str | None = None
) -> Places:
    """From intersection points, street lines, or an area whose streets OpenStreetMap supplies."""
    if places is None:
        return Places.none()
    if isinstance(places, gpd.GeoDataFrame):
        features = tidy_layer(places, "The layer of places")
    else:
        features = read_layer(places, layer)
    if not is_area(features):
        return derive_places(features)

    from ..imagery import overpass

    streets = overpass.streets(*features.total_bounds, url=overpass_url)
    return derive_places(streets, within=features)


def add_places(survey: Survey, places: Places) -> Places:
    """All the survey's places. A new junction takes the place of an old one at the same spot."""
    if len(places.intersections):
        with survey.transaction():
            replaced = _at_same_spot(survey.read("intersections"), places.intersections)
            _replace(survey, "intersections", "id", replaced, places.intersections)
            _replace(survey, "given_corners", "intersection", replaced, places.corners)
            _replace(survey, "crossing_ends", "intersection", replaced, places.crossing_ends)
    tables = ("intersections", "given_corners", "crossing_ends")
    return Places(*(survey.read(table).sort_values("id", ignore_index=True) for table in tables))


def _at_same_spot(old: gpd.GeoDataFrame, new: gpd.GeoDataFrame) -> list[str]:
    if old.empty:
        return []
    frame = LocalFrame.around(old, new)
    _, distance = nearest(frame.points(old), frame.points(new), _SAME_JUNCTION_M)
    return old["id"][np.isfinite(distance)].tolist()


def _replace(
    survey: Survey, table: str, column: str, junctions: list[str], new: gpd.GeoDataFrame
) -> None:
    old = survey.read(table, ["id"], **{column: junctions})["id"]
    survey.delete(table, id=set(old) - set(new["id"]))
    survey.upsert(table, new)

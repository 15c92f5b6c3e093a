"""A city's ramp records: when each was built, and whether they lie where the survey does."""

import logging
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from geopandas import GeoDataFrame
from scipy.spatial import KDTree

from ...errors import InputError
from ...geo.arrays import Floats, bearing_of, length, nearest, pairs_between
from ...geo.io.cells import CellError, parse_dates
from ...geo.io.tables import find_column
from ...geo.names import COMPASS

IN_SIGHT_M = 15.0
"""Farther off, a ramp is too small to learn from."""
EXACT_M = 1.5
"""Records this near to their ramps can mark one that the model did not see."""

_BUILT = (
    *("install_date", "installation_date", "date_installed", "install_year", "year_installed"),
    *("built", "date_built", "year_built", "construction_date", "construction_year"),
)
_FEWEST_IN_SIGHT = 10
_SEARCH_M = 25.0
_AGREE_M = 1.5
_LARGEST_SHIFT_M = 4.0
_OWN_RECORD_M = 8.0
_AT_CURB_M = 4.0

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Inventory:
    """A layer of ramps that exist."""

    path: Path | str
    layer: str | None = None
    crs: str | None = None
    where: str | None = None
    built_field: str | None = None


def built_by(records: GeoDataFrame, field: str | None) -> pd.Series:
    """The latest time at which each ramp can have been built; NaT if that is not known."""
    found = find_column(records, field) if field else find_column(records, *_BUILT)
    if found is None and field:
        fields = ", ".join(records.columns.drop("geometry"))
        raise InputError(f"The inventory has no field '{field}'; choose one of: {fields}.")
    cells = records[found].astype("string").fillna("") if found else pd.Series("", records.index)
    if found:
        log.info("The field '%s' says when each ramp was built.", found)
    # Asset systems write 0, 9999 or their calendar's first day for "unknown".
    cells = (
        cells.astype(object).str.strip().replace(r"^(0|9999|1899-12-3\d.*)(\.0)?$", "", regex=True)
    )
    try:
        return parse_dates(cells.str.replace(r"^(\d{4})(\.0)?$", r"\1-12-31", regex=True))
    except CellError as error:
        raise InputError(f"In the inventory's field '{found}', {error.problem}.") from None


def aligned(
    records: Floats, cameras: Floats, centres: Floats, ramps: Floats, curbs: Floats
) -> tuple[Floats, float]:
    """The records, less any small shift from the ramps seen, and the meters of scatter left.

    `centres` are those of intersections, and `curbs` all places where a ramp may be.
    """
    away = nearest(records, cameras)[1]
    in_sight = away <= IN_SIGHT_M
    if in_sight.sum() < min(_FEWEST_IN_SIGHT, len(records)):
        raise InputError(
            f"Only {in_sight.sum()} of the inventory's {len(records):,} ramps are in sight of the "
            f"survey's panoramas (the nearest is {away.min():,.0f} m from one); "
            "check its coordinate system, or scan the area that it covers."
        )
    if np.median(nearest(records[in_sight], centres)[1]) < _LARGEST_SHIFT_M:
        raise InputError(
            "The inventory's points lie in the middle of their intersections, so they cannot be "
            "found in pictures; give a layer with one point on each ramp."
        )
    shift = _common_offset(ramps, records)
    if length(shift) > _LARGEST_SHIFT_M:
        raise InputError(
            f"The inventory lies about {length(shift):.0f} m "
            f"{COMPASS[round(float(bearing_of(shift)) / 45) % 8]} of the ramps in the pictures; "
            "check its coordinate system and datum."
        )
    records = records - shift
    at_curb = (nearest(records[in_sight], curbs)[1] <= _AT_CURB_M).mean()
    if at_curb < 0.5:
        raise InputError(
            f"Only {at_curb:.0%} of the inventory's points are at a street corner; "
            "give a layer with one point on each ramp, and check its coordinate system."
        )
    if length(shift) >= 0.5:
        log.info("The inventory is moved by %.1f m to fit the pictures.", length(shift))
    return records, _scatter(ramps, records)


def _scatter(ramps: Floats, records: Floats) -> float:
    """The median meters from a ramp seen to its record; 0 if too few have one nearby to tell."""
    away = nearest(ramps, records)[1]
    away = away[away <= _OWN_RECORD_M]
    return float(np.median(away)) if len(away) >= _FEWEST_IN_SIGHT else 0.0


def _common_offset(ramps: Floats, records: Floats) -> Floats:
    """The step from ramp to record that most pairs agree on, or none if few do."""
    ramp, record, _ = pairs_between(ramps, records, _SEARCH_M)
    steps = records[record] - ramps[ramp]
    if not len(steps):
        return np.zeros(2)
    candidates = steps[:: len(steps) // 2000 + 1]
    votes = KDTree(steps).query_ball_point(candidates, _AGREE_M, return_length=True)
    best = candidates[votes.argmax()]
    if votes.max() < max(_FEWEST_IN_SIGHT, len(np.unique(ramp)) / 3):
        return np.zeros(2)
    return np.median(steps[length(steps - best) <= 2 * _AGREE_M], axis=0)

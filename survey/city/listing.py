"""What an inventory says of each corner. That holds even where its points are meters off."""

import logging
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...errors import InputError
from ...geo.arrays import Bools, Floats, nearest, pairs_between
from ...geo.frame import LocalFrame
from ...geo.io.layers import read_layer
from ...geo.locate.anchoring import CORNER_REACH_M
from ...geo.places.views import in_frame
from ...geo.projection import Pose, to_pixel
from ...vocabulary import DROPPED, NO_RAMP_EXPECTED, REPLACE
from ..store.file import Survey
from .records import Inventory, aligned, built_by

BARE, PARTLY, RAMPED, UNKNOWN = "bare", "partly", "ramped", "unknown"
"""A corner has no record, fewer than is usual in this inventory, or enough; or none can tell."""

POSE = [f"pose_{part}" for part in ("lon", "lat", "heading", "pitch", "roll", "height_m")]
SIDES = ["band_left", "band_top", "band_right", "band_bottom"]

_RANGE_M = (4.0, 18.0)
_INSIDE_FRAME = 5 / 360
_VIEWS = 2
_COVERED_M = 150.0
_MOST_OMITTED = 1 / 3

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Listing:
    """Positions are `east` and `north` in the frame. `corner` and `camera` are row numbers."""

    frame: LocalFrame
    records: pd.DataFrame
    """Position, `built`, and `corner` or -1."""
    scatter_m: float
    """How far a ramp that was seen usually lies from its record."""
    corners: pd.DataFrame
    """Position, and how it is `listed`."""
    cameras: pd.DataFrame
    """`id`, `captured`, and the columns `POSE` and `SIDES`."""
    views: pd.DataFrame
    """`corner`, `camera`, and whether its records are known to be `older` than the picture."""


def read_listing(survey: Survey, inventory: Inventory) -> Listing:
    """Ties an inventory to the survey's corners. Raises InputError if it cannot be."""
    layer = read_layer(inventory.path, inventory.layer, crs=inventory.crs, where=inventory.where)
    built = built_by(layer, inventory.built_field)
    cameras = survey.read("panoramas", ["id", "captured", *POSE], used=True).dropna(subset=POSE)
    cameras = cameras.merge(survey.read("pictures", ["id", *SIDES]))
    if cameras.empty:
        raise InputError(f"{survey.path.name} holds no pictures to learn from; run a scan first.")
    frame = LocalFrame(cameras["pose_lon"], cameras["pose_lat"])
    at = frame.xy(cameras["pose_lon"], cameras["pose_lat"])
    ramps, missing = (
        survey.read(name, ["corner", "verdict", "geometry"]) for name in ("ramps", "missing_ramps")
    )
    corners = survey.read("corners", ["id", "scanned_status", "verdict", "geometry"])
    ends, centers = survey.read("crossing_ends"), frame.points(survey.read("intersections"))
    standing = [found[~found["verdict"].isin(DROPPED)] for found in (ramps, missing)]
    curbs = np.concatenate([frame.points(each) for each in (*standing, corners, ends)])
    xy, scatter_m = aligned(frame.points(layer), at, centers, frame.points(standing[0]), curbs)

    corner_xy = frame.points(corners)
    records = _table(xy, built=built.array, corner=nearest(xy, corner_xy, CORNER_REACH_M)[0])
    views = _views(corner_xy, at, cameras, records, frame)
    count = records["corner"].value_counts().reindex(range(len(corners)), fill_value=0).to_numpy()
    # Some cities give a corner one ramp, or one record; others one for each crossing.
    usual = np.median(count[count > 0]) if count.any() else 1
    enough = np.fmin(usual, corners["id"].map(ends["corner"].value_counts()).to_numpy(float))

    def judged(found: pd.DataFrame, *verdicts: str) -> Bools:
        there = corners["id"].isin(found["corner"][found["verdict"].isin(verdicts)])
        return np.asarray(there)

    gaps = pd.concat([missing, corners.assign(corner=corners["id"])])
    bare = (count == 0) & (nearest(corner_xy, xy)[1] <= _COVERED_M)
    bare &= ~judged(gaps, *DROPPED) & ~judged(ramps, "confirmed", REPLACE)
    bare &= (corners["scanned_status"] != NO_RAMP_EXPECTED).to_numpy()
    shown = np.isin(np.arange(len(corners)), views["corner"])
    has_ramp = corners["id"].isin(standing[0]["corner"]).to_numpy()
    if _omits_ramps(has_ramp[shown & bare], has_ramp[shown & (count > 0)]):
        log.warning("The inventory omits many ramps, so corners with no record teach nothing.")
        bare[:] = False
    ramped = (count >= enough) & ~judged(gaps, "confirmed")
    listed = np.select([ramped, count > 0, bare], [RAMPED, PARTLY, BARE], UNKNOWN)
    views = views[listed[views["corner"]] != UNKNOWN].reset_index(drop=True)
    if views.empty:
        raise InputError(
            "No picture shows a corner of the inventory after its ramps were built; "
            "scan newer pictures, or choose the field that holds the date built."
        )
    return Listing(frame, records, scatter_m, _table(corner_xy, listed=listed), cameras, views)


def positions(table: pd.DataFrame) -> Floats:
    return table[["east", "north"]].to_numpy(float)


def pose_of(cameras: pd.DataFrame) -> Pose:
    return Pose(*cameras[POSE].to_numpy(float).T)


def _table(xy: Floats, **columns: object) -> pd.DataFrame:
    return pd.DataFrame({"east": xy[:, 0], "north": xy[:, 1], **columns})


def _views(
    corners: Floats, at: Floats, cameras: pd.DataFrame, records: pd.DataFrame, frame: LocalFrame
) -> pd.DataFrame:
    """The nearest pictures of each corner, less any that may predate one of its ramps."""
    corner, camera, range_m = pairs_between(corners, at, _RANGE_M[1])
    x, _ = to_pixel(*frame.lonlat(corners[corner]), pose_of(cameras.iloc[camera]))
    sides = cameras[SIDES].to_numpy(float)[camera]
    cropped = sides[:, 2:3] - sides[:, :1] < 1
    shown = in_frame((x - 0.5) * 360, sides + cropped * [_INSIDE_FRAME, 0, -_INSIDE_FRAME, 0])
    newest = records.groupby("corner")["built"].max().reindex(corner).array
    undated = np.isin(corner, records["corner"][records["built"].isna()])
    captured = cameras["captured"].array[camera]
    older, newer = (newest < captured) & ~undated, newest >= captured
    views = pd.DataFrame({"corner": corner, "camera": camera, "older": older, "range_m": range_m})
    views = views[shown & (range_m >= _RANGE_M[0]) & ~newer]
    return views.sort_values("range_m", kind="stable").groupby("corner").head(_VIEWS)


def _omits_ramps(at_unrecorded: Bools, at_recorded: Bools) -> bool:
    """Whether the scan finds ramps at corners with no record too often for mere mistakes."""
    if not (at_unrecorded.any() and len(at_recorded)):
        return False
    return bool(at_unrecorded.mean() > _MOST_OMITTED * at_recorded.mean())

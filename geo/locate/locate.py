"""The steps of locating, in order."""

import logging
from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import UTC, datetime

import numpy as np
import pandas as pd
from geopandas import GeoDataFrame
from scipy.special import expit, logit

from ...vocabulary import (
    CURB,
    FETCH_FAILED,
    MISSING_RAMP,
    NO_IMAGERY,
    NO_RAMP_EXPECTED,
    NOT_VISIBLE,
    PASSED,
    RAMP,
)
from ..arrays import Bools, Floats, nearest
from ..frame import LocalFrame
from ..places.places import Places
from ..places.views import YEAR
from ..status import corner_status
from . import LocateSettings
from .anchoring import anchor, assign_corners
from .conflicts import weigh_kinds
from .coverage import Coverage, Ends, Judged, cover
from .findings import describe_findings
from .fusion import fuse
from .inputs import cameras_of, rays_of, usable, without_blank_frames
from .rays import MAX_RANGE_M, Cameras
from .scoring import weigh
from .shifts import off_the_streets
from .visibility import curb_followed, look_at

_SAME_RAMP_M = 2.5

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Located:
    """The columns are listed in docs/reference/geometry.md."""

    ramps: GeoDataFrame
    missing_ramps: GeoDataFrame
    support: pd.DataFrame
    """Which sightings show each finding, the best first."""
    corners: GeoDataFrame
    poses: pd.DataFrame
    """The cameras as corrected."""


def locate(
    panoramas: pd.DataFrame,
    sightings: pd.DataFrame,
    places: Places | None = None,
    settings: LocateSettings | None = None,
    *,
    unread: pd.DataFrame | None = None,
    failed: Collection[str] = (),
    rejected: pd.DataFrame | None = None,
) -> Located:
    """Fuse what all views say of each place.

    `panoramas` are all that were read, since one that did not see a thing speaks against it.
    `unread` has the `lon` and `lat` of other pictures that exist, and `rejected` those of ramps
    that a person found to be none. `failed` are the intersections whose imagery could not be had.
    """
    places, settings = places or Places.none(), settings or LocateSettings()
    panoramas, headless = usable(panoramas)
    centers = places.intersections.geometry
    frame = LocalFrame(
        np.concatenate([panoramas["lon"], centers.x]), np.concatenate([panoramas["lat"], centers.y])
    )
    rays, end_xy = (
        rays_of(sightings, panoramas, settings.thresholds),
        frame.points(places.crossing_ends),
    )
    of_ramps = (rays.label == RAMP) | (rays.label == MISSING_RAMP)
    # A model that marks plain curb says where it could judge. Its silence elsewhere means nothing.
    marks_curb = CURB in settings.thresholds or (rays.label == CURB).any()
    cameras = cameras_of(panoramas, frame, settings)
    fused = fuse(
        rays[of_ramps],
        without_blank_frames(cameras, rays) if marks_curb else cameras,
        end_xy,
        fit_height=settings.camera_height_m is None,
        fit_tilt=settings.tilt == "auto",
    )
    if unplaced := (rays.strength[of_ramps] >= 0).sum() - (fused.rays.strength >= 0).sum():
        logger.info(
            "%d sightings are above the horizon or beyond %g m, and place no point.",
            unplaced,
            MAX_RANGE_M,
        )

    anchors = anchor(fused.xy, places, frame)
    looks = look_at(fused.xy, fused.cameras, rays)
    if marks_curb:
        looks = replace(looks, unhidden=looks.unhidden * looks.show(rays, fused.cameras))
    bar = logit(settings.min_score)
    is_rejected = nearest(fused.xy, _positions(rejected, frame), _SAME_RAMP_M)[0] >= 0
    odds = weigh(fused, looks, anchors.distance_m)
    followed_m = curb_followed(fused, rays)
    weighed = weigh_kinds(fused, odds, anchors, followed_m, is_rejected, bar)
    reported = weighed.odds >= bar
    corners, corner = assign_corners(fused.xy, reported, anchors.end, places, frame)
    judged = Judged(
        expit(weighed.odds), expit(weighed.hint), reported, weighed.conflict, corner, followed_m
    )

    xy = frame.points(corners)
    ends = Ends(end_xy, pd.Index(corners["id"]).get_indexer(places.crossing_ends["corner"]))
    coverage = cover(xy, ends, fused, judged, rays[~of_ramps])
    astray = off_the_streets(fused.rays, fused.cameras, frame.points(places.intersections), end_xy)
    pictures = [fused.cameras.xy, _positions(headless, frame), _positions(unread, frame)]
    corners = _with_status(
        corners,
        coverage,
        astray=corners["intersection"].isin(places.intersections["id"][astray]).to_numpy(),
        failed=corners["intersection"].isin(set(failed)).to_numpy(),
        has_imagery=nearest(xy, np.vstack(pictures), MAX_RANGE_M)[0] >= 0,
    )
    captured = panoramas["captured"].reindex(coverage.newest_camera).set_axis(corners.index)
    today = pd.to_datetime(settings.today or datetime.now(UTC), utc=True)
    corners = corners.assign(captured=captured, image_age=((today - captured) / YEAR).round(1))

    findings, support = describe_findings(
        fused, judged, anchors.end, corners, places.crossing_ends, panoramas, frame
    )
    support["sighting"] = sightings.index[support["sighting"]]
    is_missing = findings.pop("missing")
    ramps, missing = (findings[which].reset_index(drop=True) for which in (~is_missing, is_missing))
    return Located(ramps, missing, support, corners, _poses(fused.cameras, panoramas, frame))


def _with_status(
    corners: GeoDataFrame, coverage: Coverage, *, astray: Bools, failed: Bools, has_imagery: Bools
) -> GeoDataFrame:
    # The first that applies: a failure or a blind spot never reads as fine.
    cases = {
        FETCH_FAILED: failed,
        NO_RAMP_EXPECTED: coverage.plainly_bare & ~astray,
        NOT_VISIBLE: has_imagery,
    }
    otherwise = np.select(list(cases.values()), list(cases), NO_IMAGERY).tolist()
    unclear = coverage.unclear | astray
    facts = zip(coverage.ramps > 0, coverage.missing > 0, unclear, otherwise, strict=True)
    status = np.array([corner_status(*each) for each in facts], object)
    in_doubt = ~np.isin(status, PASSED) | coverage.unsure
    return corners.assign(status=status, views=coverage.views, unclear=unclear, in_doubt=in_doubt)


def _positions(table: pd.DataFrame | None, frame: LocalFrame) -> Floats:
    return np.empty((0, 2)) if table is None else frame.xy(table["lon"], table["lat"])


def _poses(cameras: Cameras, panoramas: pd.DataFrame, frame: LocalFrame) -> pd.DataFrame:
    lon, lat = frame.lonlat(cameras.xy)
    return panoramas[["panorama"]].assign(
        lon=lon,
        lat=lat,
        heading=(cameras.heading - frame.north(lon, lat)) % 360,
        pitch=cameras.pitch,
        roll=cameras.roll,
        height_m=cameras.height,
    )

"""From the tables of panoramas and sightings to the arrays that fusion works on."""

import logging
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import logit

from ...vocabulary import NO_SIDEWALK, NO_WALKWAY
from ..arrays import turn
from ..frame import LocalFrame
from ..places.views import capture_years, frames, is_flat
from ..projection import CAMERA_HEIGHT_M
from . import LocateSettings
from .rays import Cameras, Rays

_FAINTEST = -2.0
"""Sightings this far below their threshold, in log-odds, are passed over."""
_SURE_OF_NO_SIDEWALK = 0.8
"""Models of 0.1.0 are poor at it, and it can clear a corner, so their own threshold will not do."""
_CAMERA_TEXTS = ("sequence", "author", "licence", "link")
_OPTIONAL = dict.fromkeys(["pitch", "roll", "hfov", "captured", "extent", *_CAMERA_TEXTS], np.nan)

logger = logging.getLogger(__name__)


def usable(panoramas: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Those with a heading, complete and in order of id; and those without."""
    absent = {name: usual for name, usual in _OPTIONAL.items() if name not in panoramas}
    table = panoramas.assign(**absent)[["panorama", "lon", "lat", "heading", *_OPTIONAL]]
    table = table.astype(dict.fromkeys(["lon", "lat", "heading", "pitch", "roll"], float))
    table = table.drop_duplicates("panorama").sort_values("panorama")
    table["captured"] = pd.to_datetime(table["captured"], utc=True).dt.as_unit("us")
    for column in _CAMERA_TEXTS:
        table[column] = table[column].astype(object).fillna("")
    headless = table["heading"].isna()
    if headless.any():
        logger.warning("Left out %d panoramas that have no heading.", headless.sum())
    return table[~headless].reset_index(drop=True), table[headless]


def cameras_of(panoramas: pd.DataFrame, frame: LocalFrame, settings: LocateSettings) -> Cameras:
    lon, lat = panoramas["lon"], panoramas["lat"]
    tilt = turn(panoramas[["pitch", "roll"]].fillna(0)) * (settings.tilt != "never")
    tilt[is_flat(panoramas)] = 0  # Their sightings are on a level sphere already.
    years = capture_years(panoramas)
    # Pictures of one month that name no sequence probably come from one vehicle.
    month = np.nan_to_num(years * 12 + 0.1).astype(int)
    sequence = panoramas["sequence"].where(panoramas["sequence"] != "", month)
    return Cameras(
        xy=frame.xy(lon, lat),
        heading=panoramas["heading"].to_numpy() + frame.north(lon, lat),
        pitch=tilt[:, 0],
        roll=tilt[:, 1],
        height=np.full(len(panoramas), settings.camera_height_m or CAMERA_HEIGHT_M),
        sequence=pd.factorize(sequence.astype(str), sort=True)[0],
        years=years,
        extent=frames(panoramas),
    )


def without_blank_frames(cameras: Cameras, rays: Rays) -> Cameras:
    """A picture in which nothing is flagged shows no place."""
    shows = np.isin(np.arange(len(cameras.xy)), rays.camera[rays.strength >= 0])
    return replace(cameras, extent=cameras.extent * shows[:, None])


def rays_of(
    sightings: pd.DataFrame, panoramas: pd.DataFrame, thresholds: Mapping[str, float]
) -> Rays:
    """In an order that does not depend on the table's, and each sighting once."""
    table = sightings[["panorama", "x", "y", "label", "score"]]
    table = table.reset_index(drop=True).sort_values("score", ascending=False, kind="stable")
    table = table.drop_duplicates(["panorama", "x", "y", "label"])
    camera = pd.Index(panoramas["panorama"]).get_indexer(table["panorama"])
    x, y, score = table[["x", "y", "score"]].to_numpy(float).T
    sure = {NO_SIDEWALK: max(thresholds.get(NO_SIDEWALK, 0), _SURE_OF_NO_SIDEWALK)}
    threshold = table["label"].map({**thresholds, **sure}).astype(float).fillna(0.5).to_numpy()
    strength = logit(np.clip(score, 1e-3, 1 - 1e-3)) - logit(np.clip(threshold, 1e-3, 1 - 1e-3))
    label = table["label"].replace(NO_SIDEWALK, NO_WALKWAY).to_numpy(object)
    rays = Rays(table.index.to_numpy(), camera, x, y, label, score, strength)
    rays = rays[np.lexsort((pd.factorize(rays.label, sort=True)[0], y, x, camera))]
    return rays[(rays.camera >= 0) & (rays.strength > _FAINTEST)]

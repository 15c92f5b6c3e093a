"""The `panoramas` layer: which pictures a survey knows, and how far each has come."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import fields
from operator import attrgetter
from typing import TYPE_CHECKING, Any

import geopandas as gpd
import pandas as pd

from ...imagery.source import Panorama
from .file import Survey

if TYPE_CHECKING:
    from ...imagery.folder.folder import FolderSource

WAITING, READ, FAILED, UNUSABLE = "waiting", "read", "failed", "unusable"
AWAY = "folder"
"""The collection of photos that are no longer where they were scanned."""

_ENLISTED_AT_ONCE = 2000
_FIELDS = [field.name for field in fields(Panorama)]
_CROP = ["crop_left", "crop_top", "crop_right", "crop_bottom"]
_STORED = ["id", *(name for name in _FIELDS if name not in ("panorama", "extent")), *_CROP]


def as_frame(panoramas: Iterable[Panorama]) -> pd.DataFrame:
    """The form that `geo` takes."""
    frame = pd.DataFrame(list(map(attrgetter(*_FIELDS), panoramas)), columns=_FIELDS)
    frame = frame.astype(
        dict.fromkeys(["lon", "lat", "heading", "pitch", "roll", "hfov", "aspect"], float)
    )
    return frame.assign(captured=pd.to_datetime(frame["captured"], utc=True))


def store_panoramas(survey: Survey, panoramas: pd.DataFrame, **values: Any) -> None:
    """Add or update panoramas given as `geo` takes them; `values` are set on every row."""
    rows = panoramas.rename(columns={"panorama": "id"}).assign(**values)
    if "extent" in rows:
        rows[_CROP] = pd.DataFrame(rows.pop("extent").tolist(), rows.index, _CROP)
    points = gpd.points_from_xy(rows["lon"], rows["lat"])
    survey.upsert("panoramas", gpd.GeoDataFrame(rows, geometry=points))


def read_panoramas(survey: Survey, **equal: Any) -> pd.DataFrame:
    """As `geo` takes them, in order of id."""
    rows = survey.read("panoramas", _STORED, **equal).rename(columns={"id": "panorama"})
    crops = rows[_CROP].fillna(dict(zip(_CROP, (0.0, 0.0, 1.0, 1.0), strict=True)))
    rows["extent"] = list(zip(*(crops[side].tolist() for side in _CROP), strict=True))
    texts = [field.name for field in fields(Panorama) if field.type is str]
    rows[texts] = rows[texts].fillna("")
    return rows[_FIELDS].sort_values("panorama", ignore_index=True)


def stored(survey: Survey, **equal: Any) -> list[Panorama]:
    """As their source gave them, in order of id."""
    rows = read_panoramas(survey, **equal)
    plain = rows.astype(object).where(rows.notna(), None)
    return [Panorama(*row) for row in plain.itertuples(index=False)]


def enlist(survey: Survey, panoramas: Sequence[Panorama], collection: str) -> None:
    """Note the panoramas that a scan wants. One that would now read otherwise is read again."""
    with survey.transaction():
        for start in range(0, len(panoramas), _ENLISTED_AT_ONCE):
            _enlist(survey, panoramas[start : start + _ENLISTED_AT_ONCE], collection)


def _enlist(survey: Survey, panoramas: Sequence[Panorama], collection: str) -> None:
    known = set(map(_as_read, stored(survey, id=[each.panorama for each in panoramas])))
    fresh = sorted(each.panorama for each in panoramas if _as_read(each) not in known)
    store_panoramas(survey, as_frame(panoramas), collection=collection)
    survey.update("panoramas", pd.DataFrame({"id": fresh, "state": WAITING, "model": None}))
    survey.delete("sightings", panorama=fresh)
    survey.delete("pictures", id=fresh)
    survey.delete("crops", panorama=fresh)


def _as_read(panorama: Panorama) -> tuple[object, ...]:
    """A flat photo is levelled before the model sees it."""
    lens = (panorama.hfov, panorama.pitch, panorama.roll) if panorama.hfov else None
    return panorama.panorama, panorama.revision, lens


def claim_photos(survey: Survey, source: "FolderSource", collection: str) -> None:
    """Give the folder's photos the ids that they have in the survey, wherever they were before.

    Those that have left the folder are set apart, so that no scan of it displaces them.
    """
    from ...imagery.folder.identity import Known

    known = [
        Known(p.panorama, p.address or p.panorama, p.revision, p.lon, p.lat, p.captured)
        for p in stored(survey, source="folder")
    ]
    rows = [(each.panorama, each.address, each.revision) for each in source.recognize(known)]
    present = pd.DataFrame(rows, columns=["id", "address", "revision"])
    with survey.transaction():
        survey.query("UPDATE panoramas SET collection = ? WHERE collection = ?", AWAY, collection)
        survey.update("panoramas", present.assign(collection=collection))


def mark_used(survey: Survey, ids: Collection[str], collection: str, *, only: bool) -> None:
    """Let these count as evidence; if `only`, in place of their collection's other panoramas."""
    with survey.transaction():
        if only:
            survey.query("UPDATE panoramas SET used = 0 WHERE used AND collection = ?", collection)
        survey.update("panoramas", pd.DataFrame({"id": list(ids), "used": True}))

"""What was chosen for a survey's last scan is the default for its next."""

import logging
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import Any

from ...errors import ModelError
from ...geo.locate import LocateSettings
from ...imagery.sources import Imagery
from ...model.registry import NAMED
from ..store.file import Survey, is_survey
from .options import Model

logger = logging.getLogger(__name__)

_STORED_AS = {
    "min_score": "threshold",
    "cluster_distance_m": "cluster_distance_m",
    "camera_height_m": "camera_height_m",
    "tilt": "tilt",
}


def remember(survey: Survey, settings: LocateSettings) -> None:
    """At the start of a scan, so that one which is cancelled goes on as it began."""
    survey.set_setting("chosen", {key: getattr(settings, name) for name, key in _STORED_AS.items()})


def stored_settings(path: Path | str) -> LocateSettings:
    """Those of the survey at `path`, or the usual ones if there is none yet."""
    stored = _setting(path, "chosen") or _setting(path, "scan")
    return LocateSettings(
        **{name: stored[key] for name, key in _STORED_AS.items() if key in stored}
    )


def remember_model(survey: Survey, model: Model) -> None:
    """The device belongs to the computer, and a finder of the caller's own has no name to keep."""
    named = {"name": model.name, "detector": model.detector} if type(model) is Model else {}
    survey.set_setting("chosen_model", {key: _anywhere(name) for key, name in named.items()})


def stored_model(path: Path | str) -> Model:
    """That of the survey at `path`, or the shipped one if there is none yet."""
    model = Model(**_setting(path, "chosen_model"))
    for file in map(Path, filter(None, [model.name, model.detector])):
        if file.name != str(file) and not file.is_file():
            raise ModelError(
                f"The survey was scanned with {file}, which is not there; choose that model where "
                "it is now, or the starter model (`default`), which reads every picture anew."
            )
    return model


def resumed(imagery: Imagery, path: Path | str) -> Imagery:
    """The mounting, dates and poses that are not given are those last used with these pictures."""
    stored = _setting(path, "sources").get(imagery.collection, {})
    unset = [
        name for name in ("heading_offset", "track_headings") if getattr(imagery, name) is None
    ]
    kept = {name: stored.get(name) for name in unset}
    if not imagery.since and not imagery.until:
        kept |= {
            end: date.fromisoformat(stored[end]) for end in ("since", "until") if stored.get(end)
        }
    return _with_stored_poses(replace(imagery, **kept), stored)


def _with_stored_poses(imagery: Imagery, stored: dict[str, Any]) -> Imagery:
    """How a table is read is recalled only for that same table."""
    if not stored.get("poses"):
        return imagery
    poses = Path(stored["poses"])
    if imagery.poses and imagery.anywhere().poses != poses:
        return imagery
    if not imagery.poses and not poses.exists():
        logger.warning("%s is gone, so the photos' own positions are used.", poses)
        return imagery
    offset = imagery.clock_offset
    return replace(
        imagery,
        poses=poses,
        pose_fields=imagery.pose_fields or tuple(map(tuple, stored.get("pose_fields", ()))),
        pose_crs=imagery.pose_crs or stored.get("pose_crs"),
        clock_offset=stored.get("clock_offset") if offset is None else offset,
    )


def _anywhere(name: str | None) -> str | None:
    """A model's file by a path that holds in any working directory; a model's name as it is."""
    is_file = name and name not in NAMED and Path(name).is_file()
    return str(Path(str(name)).resolve()) if is_file else name


def _setting(path: Path | str, key: str) -> dict[str, Any]:
    if not is_survey(Path(path)):
        return {}
    with Survey.open(path) as survey:
        return survey.setting(key, {})

"""The scheme that a survey keeps, which must still find its layers after a move."""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from ...geo.priority_scheme import Scheme
from ...paths import layer_path
from ..store.file import Survey


def keep_scheme(survey: Survey, scheme: Scheme, folder: Path) -> None:
    """Paths are kept relative to the survey, with the `folder` that it is in now."""
    kept = msgspec.json.decode(scheme.to_json(), type=Scheme)
    kept.name = scheme.title()
    for layer in kept.layers():
        with suppress(ValueError):  # Another drive of Windows has no relative path.
            layer.path = Path(os.path.relpath(layer.path, folder)).as_posix()
    survey.set_setting("scheme", json.loads(kept.to_json()))
    survey.set_setting("scheme_folder", str(folder))


def kept_scheme(survey: Survey) -> Scheme | None:
    """The rules of the ranking on the map."""
    if not (kept := survey.setting("scheme")):
        return None
    scheme = as_scheme(kept)
    for layer in scheme.layers():
        layer.path = str(layer_path(layer.path, survey.path, survey.setting("scheme_folder")))
    if scheme.programme.first_year is None:  # Release 0.1.0 did not keep the year that it took.
        [[scheme.programme.first_year]] = survey.query("SELECT min(year) FROM missing_ramps")
    return scheme


def as_scheme(kept: dict[str, Any]) -> Scheme:
    return msgspec.convert(kept, Scheme, strict=False)

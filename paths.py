"""Finds a file that a survey names. The plugin imports this: it runs in Python 3.9 too."""

from __future__ import annotations

import os
from pathlib import Path


def layer_path(kept: str, survey: Path, scheme_folder: str | None) -> Path:
    """Where a layer of the survey's rules is now: it has moved with the survey, or has stayed.

    `kept` is relative to `scheme_folder`, in which the survey lay when the rules were stored.
    """
    now = survey.absolute().parent
    moved = Path(os.path.normpath(now / kept))
    stayed = Path(os.path.normpath(Path(scheme_folder or now) / kept))
    return stayed if stayed.exists() and not moved.exists() else moved

"""Two surveys of one place side by side, for the yearly progress report."""

from pathlib import Path

import pandas as pd
from geopandas import GeoDataFrame

from ..errors import InputError
from ..geo.changes import CHANGES, find_changes
from ..geo.export import write_layers
from .export import credits_of, refuse_survey
from .file import Survey
from .verdicts import DROPPED


def compare_surveys(
    earlier: Path | str,
    later: Path | str,
    out: Path | str,
    *,
    crs: str | None = None,
    overwrite: bool = False,
) -> dict[str, int]:
    """Write the layer `progress` in any export format, and count each kind of change."""
    refuse_survey(Path(out))
    before, first_date, first_credits = _read(earlier)
    after, last_date, last_credits = _read(later)
    if Path(earlier).samefile(later):
        raise InputError("Both surveys are the same file; scan each year into a file of its own.")
    if first_date and last_date and last_date < first_date:
        raise InputError(
            f"The pictures of {Path(later).name} end on {last_date}, before those of "
            f"{Path(earlier).name} ({first_date}); name the earlier survey first."
        )
    changes = find_changes(before, after)
    credits = list(dict.fromkeys(first_credits + last_credits))
    write_layers({"progress": changes}, Path(out), credits, crs, overwrite)
    return {change: int(changes["change"].eq(change).sum()) for change in CHANGES}


def _read(path: Path | str) -> tuple[GeoDataFrame, str | None, list[str]]:
    """All findings, the date of the newest picture, and the credits."""
    with Survey.open(path) as survey:
        survey.query("BEGIN")  # Read one state throughout, without the right to write.
        missing = survey.read("missing_ramps").assign(missing=True)
        ramps = survey.read("ramps").assign(missing=False)
        corners = survey.read("corners", ["id", "captured"]).set_index("id")
        newest = survey.query("SELECT date(max(captured)) FROM panoramas WHERE state = 'read'")
        credits = credits_of(survey)
    findings = pd.concat([missing, ramps], ignore_index=True)
    findings["dismissed"] = findings["verdict"].isin(DROPPED)
    # A point placed by hand was seen in the pictures of its corner.
    findings["captured"] = findings["captured"].fillna(findings["corner"].map(corners["captured"]))
    return findings, newest[0][0], credits

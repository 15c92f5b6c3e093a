"""The statuses, counts and costs that follow from the findings that stand."""

from collections.abc import Collection

from .file import Survey
from .verdicts import DROPPED, STANDING

_AT_CORNER = "EXISTS (SELECT 1 FROM {} WHERE corner = corners.id AND {})"
_MISSING = _AT_CORNER.format("missing_ramps", STANDING)
_RAMP = _AT_CORNER.format("ramps", STANDING)
_DISMISSED = _AT_CORNER.format("missing_ramps", f"verdict IN {DROPPED}")

# A corner that loses its only ramp is unclear, not fine.
_RESTATE = f"""UPDATE corners SET status = CASE
    WHEN {_MISSING} AND {_RAMP} THEN 'partly_missing'
    WHEN {_MISSING} THEN 'likely_missing'
    WHEN {_RAMP} THEN 'ramp_seen'
    WHEN scanned_status NOT IN ('partly_missing', 'likely_missing', 'ramp_seen') THEN scanned_status
    WHEN {_DISMISSED} THEN 'no_ramp_expected'
    ELSE 'not_visible' END"""  # nosec B608


def refresh(survey: Survey, corners: Collection[str] | None = None) -> None:
    """Recount clusters, packages and years, and restate those corners, or else all."""
    with survey.transaction():
        if corners is None:
            survey.query(_RESTATE)
        for corner in corners or ():
            survey.query(f"{_RESTATE} WHERE id = ?", corner)
        _recount(survey, "clusters", "cluster", {"missing": "count(*)"})
        _recount(survey, "packages", "package", {"ramps": "count(*)", "cost": "sum(cost)"})
        _total_years(survey)


def _recount(survey: Survey, layer: str, member: str, sums: dict[str, str]) -> None:
    """`sums` starts with the count; the others have no value when that is 0."""
    stored = survey.query(f"SELECT id, {', '.join(sums)} FROM {layer}")  # nosec B608
    if not stored:
        return
    totals = f"SELECT {member}, {', '.join(sums.values())} FROM missing_ramps WHERE {STANDING}"  # nosec B608
    counted = {key: values for key, *values in survey.query(f"{totals} GROUP BY 1")}
    for key, *old in stored:
        new = counted.get(key, [0] + [None] * (len(sums) - 1))
        if new != old:
            survey.put(layer, {"id": key, **dict(zip(sums, new, strict=True))})


def _total_years(survey: Survey) -> None:
    if not survey.query("SELECT 1 FROM packages LIMIT 1"):
        return
    rows = survey.query(
        "SELECT json_array(year, district) AS id, year, district, count(*) AS ramps, "  # nosec B608
        f"sum(cost) AS cost FROM missing_ramps WHERE package IS NOT NULL AND {STANDING} "
        "GROUP BY year, district ORDER BY year IS NULL, year, district"
    )
    stored = survey.query("SELECT id, year, district, ramps, cost FROM programme ORDER BY fid")
    if rows != stored:
        survey.delete("programme")
        for row in rows:
            survey.put("programme", dict(row))

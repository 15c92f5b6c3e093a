"""A survey in figures, for the panel and for printed pages."""

from dataclasses import dataclass

from ...vocabulary import COUNTED, MONEY, TO_BUILD, UNSEEN, VERDICTS
from ..store.credits import credits_of
from ..store.file import Survey
from .queues import NAMED, REVIEW_STATE


@dataclass(frozen=True)
class Share:
    """The ranked work of one year, district or package. `name` is None for work that has none."""

    name: int | str | None
    ramps: int
    cost: float | None


@dataclass(frozen=True)
class Totals:
    counts: dict[str, int]
    missing: int
    """Those that are neither dismissed nor built."""
    missing_confirmed: int
    built: int
    ranked: int
    cost: float | None
    corners: int
    corners_seen: int
    years: list[Share]
    districts: list[Share]
    packages: list[Share]
    queues: dict[str, int]
    credits: list[str]


def verdict_counts(survey: Survey) -> dict[str, int]:
    sql = f"SELECT {REVIEW_STATE}, count(*) FROM missing_ramps GROUP BY 1"  # nosec B608
    counted = dict(map(tuple, survey.query(sql)))
    return {name: counted.get(name, 0) for name in ("unreviewed", *VERDICTS)}


def totals_of(survey: Survey) -> Totals:
    findings = f"""SELECT count(*), count(*) FILTER (WHERE verdict = 'confirmed'), count(rank),
        sum({MONEY}) FROM missing_ramps WHERE {TO_BUILD}"""  # nosec B608
    corners = f"SELECT count(*), count(*) FILTER (WHERE status NOT IN {UNSEEN}) FROM corners"  # nosec B608
    [[missing, confirmed, ranked, cost]] = survey.query(findings)
    # An audit's corners come from its streets, and no picture was looked for.
    [[total, seen]] = [(0, 0)] if survey.setting("imported") else survey.query(corners)
    [[built]] = survey.query("SELECT count(*) FROM missing_ramps WHERE stage = 'built'")
    return Totals(
        counts=verdict_counts(survey),
        missing=missing,
        missing_confirmed=confirmed,
        built=built,
        ranked=ranked,
        cost=cost,
        corners=total,
        corners_seen=seen,
        years=_shares(survey, "year"),
        districts=_shares(survey, "district"),
        packages=_shares(survey, "package"),
        queues={name: len(asked(survey)) for name, asked in NAMED.items()},
        credits=credits_of(survey),
    )


def _shares(survey: Survey, column: str) -> list[Share]:
    # A district does not get the money of work that no year has room for.
    cost = f"sum({MONEY})" + (" FILTER (WHERE year IS NOT NULL)" if column == "district" else "")
    rows = survey.query(
        f"SELECT {column}, count(*), {cost} FROM missing_ramps "  # nosec B608
        f"WHERE package IS NOT NULL AND {COUNTED} GROUP BY 1 ORDER BY 1 NULLS LAST"
    )
    return [Share(*row) for row in rows]

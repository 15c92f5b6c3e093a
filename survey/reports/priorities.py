"""Turns the missing ramps of a survey, or any point layer, into a work program."""

import logging
from dataclasses import dataclass
from datetime import date
from pathlib import Path

import msgspec
import pandas as pd
from geopandas import GeoDataFrame

from ...errors import InputError
from ...geo.planning.access.study import Study
from ...geo.planning.money import prices_of
from ...geo.planning.programme import plan_work
from ...geo.planning.ranking import order_places, score_places
from ...geo.planning.schedule import shortfalls, years_of
from ...geo.priority_scheme import Scheme, read_scheme, with_programme
from ..plan import scenarios
from ..plan.access import steps_of, store_access, study_for
from ..plan.comparison import Move, moves
from ..plan.display import display, used_names
from ..plan.ramps import counted_ramps, last_settling, settled
from ..plan.rules import keep_scheme, kept_scheme
from ..store.file import Survey, is_survey
from ..store.places import PlacesInput
from .imported import read_audit, survey_of

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Total:
    year: int | None
    district: str | None
    ramps: int
    cost: float | None


@dataclass(frozen=True)
class Ranking:
    out: Path
    packages: int
    totals: list[Total]
    """By year and district. Work that no year has room for comes last, with no year."""
    scenario: str
    changes: list[Move]
    """How the adopted plan would change if it were reopened; or does, if it was."""
    access: list[str]
    """Sentences on who is cut off; none where the survey has no streets."""
    built: int
    """How many of the ramps in the totals are built already."""


def rules_of(path: Path | str) -> Scheme:
    """The scheme that a survey was last ranked by, with its budget; else the federal preset."""
    if not is_survey(Path(path)):
        return read_scheme()
    with Survey.open(path) as survey:
        return kept_scheme(survey) or read_scheme()


def prioritize(
    path: Path | str,
    scheme: Scheme | None = None,
    out: Path | str | None = None,
    *,
    layer: str | None = None,
    where: str | None = None,
    crs: str | None = None,
    streets: PlacesInput | None = None,
    credit: str | None = None,
    scenario: str | None = None,
    reopen: bool = False,
    overwrite: bool = False,
) -> Ranking:
    """Rank a survey in place, or any other point layer into a new survey file `out`.

    scheme: the survey's own, if left out.
    scenario: the name to keep the result under; the next number, if left out.
    reopen: move adopted work that is not contracted, built or pinned, in a scenario to adopt.
    layer, where, crs: which layer and which of its points, and their CRS if the file names none.
    streets: centerlines, which give each point its corner, crossing end and street names.
    credit: what the credits call the points; their file's name if left out.

    Returns the scenario's name, and its ramps and costs by year and district.
    """
    path, scheme = Path(path), scheme or rules_of(path)
    layers = [Path(each.path) for each in scheme.layers()]
    if is_survey(path):
        if out or layer or where or crs or credit or streets is not None:
            raise InputError(
                "A survey is ranked whole and in place; leave out --out, --streets and filters."
            )
        if path.resolve() in map(Path.resolve, layers):
            raise InputError("The scheme names the survey itself; name a copy of that layer.")
        with Survey.open(path) as survey:
            scenarios.keep_earlier(survey)
            scenarios.check_name(survey, scenario, overwrite)
            return _rank(survey, path, scheme, scenario, reopen)
    audit = read_audit(path, layer, crs, where, streets)
    if out is None:
        raise InputError(f"{path.name} is not a survey; name a new .gpkg file for it with --out.")
    with survey_of(audit, Path(out), credit, overwrite, layers) as survey:
        scenarios.check_name(survey, scenario, overwrite)
        return _rank(survey, Path(out), scheme, scenario, reopen)


def _rank(survey: Survey, out: Path, scheme: Scheme, name: str | None, reopen: bool) -> Ranking:
    """The survey is locked only while the result is written, so that review can go on."""
    mark = last_settling(survey)
    ramps = counted_ramps(survey)
    if ramps.empty:
        raise InputError("There are no missing ramps to rank, or all of them were dismissed.")
    ramps = ramps.join(settled(ramps, reopen))
    begun = ramps["held_package"].notna().any() or ramps["held_year"].notna().any()
    scheme = with_programme(scheme, first_year=_first_year(survey, scheme, begun))
    # The money of a year that is over cannot be spent on new work.
    years = years_of(scheme.programme, date.today().year if begun else 0)

    ramps = ramps.assign(
        price=prices_of(ramps, scheme.programme), step=pd.NA, gain=None, opens=None
    )
    ramps = ramps.assign(**score_places(ramps, scheme))
    study = study_for(survey, scheme)
    planned = _planned(survey, ramps, scheme, years, study)
    assessment = study.assess(planned, in_steps=scheme.method == "access") if study else None
    if assessment:
        planned = planned.assign(**assessment.ramps)
    for sentence in shortfalls(planned, scheme.programme, years):
        logger.warning(sentence)
    reopened = planned
    if not reopen and ramps["adopted_package"].notna().any():
        loose = ramps.assign(**settled(ramps, reopen=True))
        reopened = _planned(survey, loose, scheme, years, study)
    adopted = reopened[reopened["adopted_package"].notna() & (reopened["stage"] != "built")]
    changes = moves(
        adopted, adopted["pinned_year"].fillna(adopted["adopted_year"]), adopted["year"]
    )

    with survey.transaction():
        if last_settling(survey) != mark:
            raise InputError("Work was adopted, pinned or recorded meanwhile; prioritize again.")
        keep_scheme(survey, scheme, out.absolute().parent)
        display(survey, planned)
        store_access(survey, assessment)
        name = scenarios.keep(survey, name)
    totals = survey.query("SELECT year, district, ramps, cost FROM programme ORDER BY fid")
    access = (survey.setting("access") or {}).get("summary", [])
    packages, built = planned["package"].nunique(), int((planned["stage"] == "built").sum())
    return Ranking(out, packages, [Total(*row) for row in totals], name, changes, access, built)


def _first_year(survey: Survey, scheme: Scheme, begun: bool) -> int:
    """Once a plan has begun, it does not start anew each January."""
    kept = kept_scheme(survey) if begun else None
    return (
        scheme.programme.first_year
        or (kept.programme.first_year if kept else None)
        or min([*scheme.programme.budgets, date.today().year + 1])
    )


def _planned(
    survey: Survey, ramps: GeoDataFrame, scheme: Scheme, years: range, study: Study | None
) -> GeoDataFrame:
    """With steps, ranks, packages and years, all of which depend on what work is held."""
    programme = scheme.programme
    if study:
        ramps = ramps.assign(step=steps_of(study, ramps, programme, years))
    ramps = ramps.assign(rank=order_places(ramps[ramps["stage"] != "built"], scheme))
    scanned = survey.setting("scan", {}).get("cluster_distance_m")
    if scanned and not programme.package_distance:
        programme = msgspec.structs.replace(programme, package_distance=f"{scanned:f} m")
    steps = ramps["step"] if scheme.method == "access" else pd.NA
    return ramps.assign(**plan_work(ramps.assign(step=steps), programme, years, used_names(survey)))

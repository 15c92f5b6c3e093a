"""How two scenarios differ: what moved, and where the money goes."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from ...errors import InputError
from ...geo.planning.money import money_of
from ...geo.planning.packages import serial_of
from ..store.file import Survey
from . import scenarios
from .access import study_for
from .ramps import counted_ramps
from .rules import kept_scheme
from .scenarios import Scenario

GROUPS = {"year": "Year", "district": "District", "tier": "Tier", "equity": "Equity area"}
_ELSEWHERE = {"district": "No district", "tier": "Not yet ranked", "equity": "Outside"}


@dataclass(frozen=True)
class Move:
    package: str
    ramps: int
    year: int | None
    to_year: int | None
    streets: str

    def __str__(self) -> str:
        ramps = f"{self.ramps:,} ramp{'' if self.ramps == 1 else 's'}"
        years = f"{self.year or 'unfunded'} to {self.to_year or 'unfunded'}"
        return f"{self.package} ({', '.join(filter(None, [ramps, self.streets]))}): {years}"


@dataclass(frozen=True)
class Comparison:
    first: Scenario
    second: Scenario
    moves: list[Move]
    """By the second scenario's packages."""
    shares: dict[str, pd.DataFrame]
    """For each of year, district, tier and equity that is in use: the funded `ramps` and `cost`
    of the first scenario, and `other_ramps` and `other_cost` of the second."""
    trips: dict[str, Mapping[str, Any]]
    """By scenario, whom its work would serve; empty if the survey cannot tell."""


def compare_scenarios(path: Path | str, first: str, second: str) -> Comparison:
    """What moves between two named scenarios, and who gets the money, by today's ramps."""
    with Survey.open(path) as survey:
        scenarios.keep_earlier(survey)
        ramps = counted_ramps(survey)
        one, other = (scenarios.load(survey, name, ramps) for name in (first, second))
        trips = _trips(survey, one, other)
    shares = {}
    for column in GROUPS:
        if one.ramps[column].notna().any() or other.ramps[column].notna().any():
            # Both are sorted into the same districts and tiers, even if only one has any.
            by = _names(one if one.ramps[column].notna().any() else other, column)
            ours, theirs = (
                _funded_by(each.ramps, _names(each, column) if column == "year" else by)
                for each in (one, other)
            )
            shares[column] = ours.join(theirs.add_prefix("other_"), how="outer").fillna(0)
    packaged = other.ramps.assign(package=other.ramps["package"].fillna(one.ramps["package"]))
    moved = moves(packaged, one.ramps["year"], other.ramps["year"])
    return Comparison(one, other, moved, shares, trips)


def moves(ramps: pd.DataFrame, year: pd.Series, to_year: pd.Series) -> list[Move]:
    """The ramps whose two years differ, package by package."""
    years = ramps.assign(year=year.fillna(0), to_year=to_year.fillna(0))
    moved = years[years["year"] != years["to_year"]].fillna({"streets": ""})
    groups = moved.groupby(["package", "year", "to_year"])["streets"].agg(["size", "first"])
    found = [
        Move(package, size, int(before) or None, int(after) or None, streets)
        for (package, before, after), size, streets in groups.itertuples()
    ]
    return sorted(found, key=lambda move: serial_of(move.package))


def _trips(survey: Survey, *pair: Scenario) -> dict[str, Mapping[str, Any]]:
    """Both by today's gaps and the rules on the map, so that they start from the same point."""
    with suppress(InputError):  # The money can be compared even if a layer is gone.
        if (scheme := kept_scheme(survey)) and (study := study_for(survey, scheme)):
            return {each.name: study.assess(each.ramps).figures for each in pair}
    return {}


def _names(scenario: Scenario, column: str) -> pd.Series:
    values = scenario.ramps[column]
    if column == "year":
        return values.astype("Int64").astype("string")
    if column == "tier":
        values = values.map(scenario.scheme.tiers())
    return values.fillna(_ELSEWHERE[column])


def _funded_by(ramps: pd.DataFrame, names: pd.Series) -> pd.DataFrame:
    funded = ramps["year"].notna()
    return money_of(ramps[funded]).groupby(names[funded]).agg(ramps="size", cost="sum")

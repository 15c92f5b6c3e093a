"""This city's own error rate, from a random sample of findings and of corners that were passed.

Each kind is put in a fixed random order, and only the judged head of that order counts. Verdicts
given elsewhere, such as on the best-scored findings, therefore cannot flatter the figures.
"""

from dataclasses import dataclass
from hashlib import blake2b
from itertools import takewhile

import numpy as np
from numpy.typing import NDArray

from .file import Survey
from .verdicts import Place

_DRAWS = 20_000


@dataclass(frozen=True)
class Rate:
    value: float
    low: float
    high: float
    judged: int


@dataclass(frozen=True)
class Audit:
    sample: list[Place]
    precision: Rate | None
    recall: Rate | None
    summary: str


@dataclass(frozen=True)
class Tally:
    population: int
    judged: int
    missing: int
    """At how many of the judged places a ramp is truly missing."""


def audit(survey: Survey, size: int) -> Audit:
    findings = survey.query("SELECT id, verdict, corner FROM missing_ramps WHERE origin = 'model'")
    passed = survey.query(
        "SELECT id, verdict FROM corners WHERE scanned_status IN ('ramp_seen', 'no_ramp_expected')"
    )
    for rows in (findings, passed):
        rows.sort(key=lambda row: _lot(row["id"]))
    sample = [Place("missing_ramps", row["id"]) for row in findings[:size]]
    sample += [Place("corners", row["id"]) for row in passed[:size]]
    flagged_corners = len({row["corner"] or row["id"] for row in findings})
    tallies = [_tally([row["verdict"] for row in rows]) for rows in (findings, passed)]
    precision, recall = estimate_rates(tallies[0], tallies[1], flagged_corners)
    sample.sort(key=lambda place: _lot(place.id)[::-1])
    return Audit(sample, precision, recall, _summary(precision, recall))


def estimate_rates(
    findings: Tally, passed: Tally, flagged_corners: int
) -> tuple[Rate | None, Rate | None]:
    """Precision by finding and recall by corner, with 95% intervals."""
    if not findings.judged:
        return None, None
    random = np.random.default_rng(0)
    right = findings.missing / findings.judged
    rights = _plausible_counts(findings, random) / findings.population
    precision = _rate(right, rights, findings.judged)
    if passed.population and not passed.judged:
        return precision, None
    missed = passed.population * passed.missing / max(passed.judged, 1)
    found, founds = flagged_corners * right, flagged_corners * rights
    if not found + missed:
        return precision, None
    totals = founds + _plausible_counts(passed, random)
    recalls = founds[totals > 0] / totals[totals > 0]
    return precision, _rate(found / (found + missed), recalls, findings.judged + passed.judged)


def _lot(place: str) -> bytes:
    return blake2b(place.encode(), digest_size=8).digest()


def _tally(verdicts: list[str | None]) -> Tally:
    head = [verdict for verdict in takewhile(bool, verdicts) if verdict != "unsure"]
    return Tally(len(verdicts), len(head), head.count("confirmed"))


def _plausible_counts(tally: Tally, random: np.random.Generator) -> NDArray[np.int64]:
    """How many of the whole population may lack a ramp, drawn under Jeffreys' prior."""
    share = random.beta(tally.missing + 0.5, tally.judged - tally.missing + 0.5, _DRAWS)
    return tally.missing + random.binomial(tally.population - tally.judged, share)


def _rate(value: float, draws: NDArray[np.float64], judged: int) -> Rate:
    low, high = np.quantile(draws, [0.025, 0.975]).tolist()
    return Rate(value, min(low, value), max(high, value), judged)


def _summary(precision: Rate | None, recall: Rate | None) -> str:
    if precision is None:
        return "Judge the sample from its start, skipping none, to learn this city's error rate."
    text = f"Of the findings, {_percent(precision)} are real, going by {precision.judged} judged."
    if recall is not None:
        text += (
            f" Of the corners in clear view that lack a ramp, {_percent(recall)} were found, going "
            f"by {recall.judged - precision.judged} passed corners as well."
        )
    return f"{text} The ranges are 95% intervals."


def _percent(rate: Rate) -> str:
    return f"{rate.value:.0%} ({rate.low:.0%} to {rate.high:.0%})"

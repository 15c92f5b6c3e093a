from dataclasses import asdict
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ._options import FILE, PATH
from ._report import Reporter
from ._streets import street_options

if TYPE_CHECKING:
    from ..reports.priorities import Total

_LAYER = click.Path(path_type=Path, resolve_path=True)
_LISTED_MOVES = 20


@click.command()
@click.argument("ramps", type=PATH)
@click.option("--scheme", "scheme_file", type=FILE, help="The rules.  [default: the survey's own]")
@click.option(
    "--factor",
    "factors",
    multiple=True,
    metavar="NAME=FILE",
    help="A layer for a factor. Without --scheme: government, transportation, public or employers.",
)
@click.option(
    "--method",
    type=click.Choice(["tiers", "weights", "access"]),
    help="access ranks by the trips that each ramp opens.  [default: the scheme's]",
)
@click.option("--trip", help="The longest trip that counts, such as 0.5 mi.  [default: 800 m]")
@click.option("--people", type=_LAYER, help="Where trips begin.  [default: along all streets]")
@click.option("--people-field", help="Its field that counts them.  [default: one a feature]")
@click.option("--sidewalks", type=_LAYER, help="To leave out the street sides that have none.")
@click.option("--unit-cost", type=float, help="The price of one ramp.")
@click.option(
    "--price",
    "prices",
    multiple=True,
    metavar="KIND=AMOUNT",
    help="The price of a kind of work: new, replace, or a value of --cost-field.",
)
@click.option("--cost-field", help="The ramps' field that holds a price, or a kind of work.")
@click.option(
    "--budget",
    "budgets",
    multiple=True,
    metavar="[YEAR=]AMOUNT",
    help="Money a year, or for that one year.",
)
@click.option("--inflation", "inflation_percent", type=float, help="Percent a year.")
@click.option("--contingency", "contingency_percent", type=float, help="Percent on each price.")
@click.option("--district-minimum", type=float, help="The least money a year for each district.")
@click.option("--currency", help="Such as $ or EUR.")
@click.option("--quota", type=int, help="Ramps a year.")
@click.option("--first-year", type=int, help="[default: next year]")
@click.option("--years", type=int, help="The length of the program.")
@click.option("--scenario", help="A name for the result.  [default: the next number]")
@click.option("--reopen", is_flag=True, help="Let adopted work move, in a scenario to adopt.")
@click.option("--save-scheme", type=FILE, help="Keep the rules that were used in this file.")
@click.option("--layer", help="Which layer of RAMPS, if it is no survey and has several.")
@click.option("--where", help="Which of its points, as in \"kind = 'missing'\".")
@click.option("--crs", help="Their CRS, if their file names none, such as EPSG:2926.")
@click.option(
    "--streets", type=PATH, help="Centerlines, to give those points their corners and street names."
)
@click.option("--credit", help="What the credits call those points.  [default: their file]")
@click.option("--out", type=FILE, help="The .gpkg file to write, if RAMPS is no survey.")
@click.option("--overwrite", is_flag=True, help="Replace --out, --save-scheme and --scenario.")
@street_options("streets")
@click.pass_obj
def command(
    reporter: Reporter,
    /,
    ramps: Path,
    scheme_file: Path | None,
    factors: tuple[str, ...],
    method: str | None,
    trip: str | None,
    people: Path | None,
    people_field: str | None,
    sidewalks: Path | None,
    prices: tuple[str, ...],
    budgets: tuple[str, ...],
    scenario: str | None,
    reopen: bool,
    save_scheme: Path | None,
    layer: str | None,
    where: str | None,
    crs: str | None,
    streets: Path | None,
    credit: str | None,
    out: Path | None,
    overwrite: bool,
    **programme: float | str | None,
) -> None:
    """Rank missing ramps, and cut them into work packages and years.

    RAMPS is a survey, or any layer of points.
    """
    from ...geo.io.output import check_output
    from ...geo.priority_scheme import Layer, read_scheme, with_access, with_programme, write_scheme
    from ..reports.priorities import prioritize, rules_of

    if save_scheme and save_scheme.suffix.lower() != ".json":
        raise click.UsageError("A scheme is a JSON file; end the name of --save-scheme with .json.")
    if scheme_file:
        scheme = read_scheme(scheme_file)
    else:
        scheme = read_scheme() if factors else rules_of(ramps)
    yearly = _amounts(budgets, "--budget")
    scheme = with_programme(
        scheme,
        budget=yearly.pop("", None),
        budgets=yearly,
        prices=_amounts(prices, "--price"),
        **programme,
    )
    scheme = with_access(scheme, method, trip, people, people_field, sidewalks)
    for factor in factors:
        name, _, file = factor.partition("=")
        if not file:
            raise click.UsageError(f"'{factor}' names no file; write --factor government=FILE.")
        scheme.factor(name).layers.append(Layer(str(Path(file).absolute())))
    if save_scheme:
        inputs = [ramps, streets, *(each.path for each in scheme.layers())]
        check_output(save_scheme, overwrite, inputs)
    ranking = prioritize(
        ramps,
        scheme,
        out,
        layer=layer,
        where=where,
        crs=crs,
        streets=streets,
        credit=credit,
        scenario=scenario,
        reopen=reopen,
        overwrite=overwrite,
    )
    if save_scheme:
        write_scheme(scheme, save_scheme)
    totals = ranking.totals
    count = sum(total.ramps for total in totals)
    headline = f"Ranked {count:,} ramps in {ranking.packages:,} work packages in {ranking.out}."
    lines = [headline, *_by_year(totals, scheme.programme.currency)]
    if ranking.built:
        lines.append(f"Of those, built already: {ranking.built:,}.")
    lines += [*ranking.access, f"Kept as the scenario '{ranking.scenario}'."]
    if ranking.changes:
        lines.append(
            "This scenario moves adopted work; adopt it to make that the plan:"
            if reopen
            else "Adopted work keeps its year. If the plan were reopened, this would change:"
        )
    lines += map(str, ranking.changes[:_LISTED_MOVES])
    if more := len(ranking.changes[_LISTED_MOVES:]):
        lines.append(f"And {more:,} more; comparing a reopened scenario with this plan lists all.")
    reporter.result(
        "\n".join(lines),
        out=ranking.out,
        scenario=ranking.scenario,
        changes=[asdict(move) for move in ranking.changes],
        access=ranking.access,
        ramps=count,
        packages=ranking.packages,
        cost=sum(total.cost or 0 for total in totals) or None,
        unscheduled=sum(total.ramps for total in totals if total.year is None),
        totals=[asdict(total) for total in totals],
    )


def _amounts(given: tuple[str, ...], option: str) -> dict[str, float]:
    """By what stands before the equals sign, which may be nothing."""
    amounts = {}
    for text in given:
        name, _, amount = text.rpartition("=")
        try:
            amounts[name.strip()] = float(amount)
        except ValueError:
            raise click.UsageError(f"'{amount}' is no amount for {option}; use digits.") from None
    return amounts


def _by_year(totals: "list[Total]", currency: str) -> list[str]:
    from ...geo.planning.money import spelled

    lines = []
    for year, group in groupby(totals, key=lambda total: total.year):
        districts = list(group)
        line = f"{year or 'Not scheduled'}: {sum(each.ramps for each in districts):,} ramps"
        cost = sum(each.cost or 0 for each in districts)
        line += f", costing {spelled(cost, currency)}" if cost else ""
        shares = "; ".join(
            f"{each.district}: {each.ramps:,}" for each in districts if each.district
        )
        lines.append(f"{line} ({shares})" if shares else line)
    return lines

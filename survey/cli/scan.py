import sys
from dataclasses import Field, asdict, fields
from datetime import date, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

import click
from click.core import ParameterSource

from ...imagery.sources import SOURCES, Imagery, Pairs
from ...results import Estimate
from ._fusion import fusion_options, locate_settings, report
from ._model import model_options
from ._options import FILE, PATH, together
from ._report import Reporter
from ._streets import street_options

if TYPE_CHECKING:
    from ..pipeline.options import Model

INCOMPLETE = 3
"""The exit status when the survey was written, but some searches or downloads failed."""


def _day(_: click.Context, __: click.Parameter, time: datetime | None) -> date | None:
    return time and time.date()


def _pairs(_: click.Context, __: click.Parameter, texts: tuple[str, ...]) -> tuple[Any, ...]:
    if not all("=" in text for text in texts):
        raise click.BadParameter("write it as ROLE=COLUMN, such as heading=Yaw.")
    return tuple(tuple(text.split("=", 1)) for text in texts)


def _flag(option: Field[Any]) -> Any:
    by_type: dict[Any, dict[str, Any]] = {
        float | None: {"type": float},
        date | None: {"type": click.DateTime(["%Y-%m-%d"]), "callback": _day},
        Path | None: {"type": PATH},
        Pairs: {
            "multiple": True,
            "callback": _pairs,
            "metavar": "ROLE=COLUMN",
        },
    }
    name = "--" + option.name.replace("_", "-").replace("fields", "field")
    kind, text = get_args(option.type)
    if kind == bool | None:
        name += f"/--no-{name[2:]}"
    return click.option(
        name, option.name, default=option.default, help=text, **by_type.get(kind, {})
    )


@click.command()
@click.argument("places", type=PATH, required=False)
@click.option(
    "--source",
    "name",
    type=click.Choice(SOURCES),
    required=True,
    help="Where the pictures come from. Mapillary needs the variable MAPILLARY_TOKEN.",
)
@click.option("--out", type=FILE, help="The survey to make, resume or add to (.gpkg).")
@click.option("--estimate", "only_estimate", is_flag=True, help="Only say what it would take.")
@together(*map(_flag, fields(Imagery)[1:]))
@click.option("--refresh", is_flag=True, help="Ask the service again, for newly added pictures.")
@model_options
@click.option("--scheduler", metavar="ADDRESS", help="Read the pictures on this Dask cluster.")
@fusion_options
@street_options("places")
@click.pass_obj
def command(
    reporter: Reporter,
    /,
    places: Path | None,
    out: Path | None,
    only_estimate: bool,
    refresh: bool,
    scheduler: str | None,
    **options: Any,
) -> None:
    """Find missing curb ramps, and write the survey.

    PLACES holds intersection points, street lines, an area or a survey; with --source folder it may
    be left out. If a scan stops for any reason, the same command goes on from there.
    """
    imagery = Imagery(**{field.name: options.pop(field.name) for field in fields(Imagery)})
    shared = {
        "model": _model(out, options.pop("model"), options.pop("detector"), options.pop("device")),
        "layer": options.pop("layer"),
        "overpass_url": options.pop("overpass_url"),
        "progress": reporter.progress,
    }
    if only_estimate:
        from ..pipeline.estimate import estimate

        expected = estimate(places, imagery, **shared)
        reporter.result(_in_words(expected), **asdict(expected))
        return
    if out is None:
        raise click.UsageError("Name the survey to write, such as --out survey.gpkg.")

    from ..pipeline.scan import scan

    settings = locate_settings(out, **options)
    summary = scan(
        places, imagery, out, settings=settings, refresh=refresh, scheduler=scheduler, **shared
    )
    report(reporter, summary)
    if summary.failed:
        reporter.error(
            f"The survey is incomplete, because {summary.failed:,} searches or downloads failed; "
            "run the same scan again to fetch only those."
        )
        sys.exit(INCOMPLETE)


def _model(out: Path | None, name: str, detector: str | None, device: str | None) -> "Model":
    """The survey's own, unless one was typed."""
    from ..pipeline.options import Model
    from ..pipeline.resume import stored_model

    source = click.get_current_context().get_parameter_source("model")
    if out is None or source is not ParameterSource.DEFAULT:
        return Model(name, detector, device)
    stored = stored_model(out)
    return Model(stored.name, detector or stored.detector, device)


def _in_words(expected: Estimate) -> str:
    lines = []
    if expected.coverage is not None:
        lines.append(
            f"{expected.coverage:.0%} of the {expected.corners:,} corners, at "
            f"{expected.intersections:,} intersections, are in a picture: "
            f"{expected.panorama_coverage:.0%} in a panorama, and "
            f"{expected.flat_coverage:.0%} in a flat photo."
        )
    if not expected.panoramas:
        return "\n".join([*lines, "There is nothing to read; try another source or other dates."])
    if expected.median_age_years is not None:
        lines.append(f"The pictures are typically {expected.median_age_years} years old.")
    minutes = expected.minutes
    duration = f"{minutes / 60:.1f} hours" if minutes > 90 else f"{max(minutes, 1):.0f} min"
    download = f"{max(expected.download_mb, 1):,.0f} MB" if expected.download_mb else "nothing"
    lines.append(
        f"About {expected.panoramas:,} pictures: {download} to download, "
        f"a survey of {max(expected.survey_mb, 1):,.0f} MB, and {duration} on a laptop."
    )
    return "\n".join(lines)

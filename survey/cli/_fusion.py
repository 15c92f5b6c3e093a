"""The options and the last words that `scan` and `locate` share."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ...results import Summary
from ._options import together
from ._report import Reporter

if TYPE_CHECKING:
    from ...geo.locate import LocateSettings


fusion_options = together(
    click.option("--layer", help="The layer of places, in a file that has several."),
    click.option("--overpass-url", help="The Overpass server that supplies an area's streets."),
    click.option(
        "--threshold",
        type=float,
        help="Report findings from this fused score; lower finds more, and more false ones.",
    ),
    click.option("--cluster-distance", help="Group missing ramps this near, such as '300 ft'."),
    click.option("--camera-height", help="Such as '2.4 m', or auto to estimate it from the views."),
    click.option(
        "--tilt",
        type=click.Choice(["auto", "always", "never"]),
        help="Correct for the recorded pitch and roll; auto does where views then agree better.",
    ),
)


def locate_settings(
    out: Path,
    threshold: float | None,
    cluster_distance: str | None,
    camera_height: str | None,
    tilt: str | None,
) -> "LocateSettings":
    """What is not given stays as the survey has it."""
    from ...geo.io.units import parse_distance
    from ..pipeline.resume import stored_settings

    chosen: dict[str, Any] = {}
    if threshold is not None:
        chosen["min_score"] = threshold
    if cluster_distance:
        chosen["cluster_distance_m"] = parse_distance(cluster_distance)
    if camera_height:
        estimated = camera_height.strip().lower() == "auto"
        chosen["camera_height_m"] = None if estimated else parse_distance(camera_height)
    if tilt:
        chosen["tilt"] = tilt
    return replace(stored_settings(out), **chosen)


def report(reporter: Reporter, summary: Summary) -> None:
    statuses = ", ".join(
        f"{count:,} {status.replace('_', ' ')}" for status, count in summary.statuses.items()
    )
    reporter.result(
        f"Missing ramps: {summary.missing_ramps:,}. Clusters: {summary.clusters:,}. "
        f"Ramps: {summary.ramps:,}. Pictures: {summary.panoramas:,}.\n"
        f"Corners: {statuses or 'none'}.\nWrote {summary.out}",
        **asdict(summary),
    )

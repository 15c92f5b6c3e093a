"""Checks a city's ramp inventory against a survey, and writes where they differ."""

from pathlib import Path

from ..errors import InputError
from ..geo.export import check_destination, write_layers
from ..geo.inventory import MATCH_DISTANCE_M, InventoryCheck, Surveyed, compare_inventory
from ..geo.layers import read_layer
from .export import credits_of, refuse_survey
from .file import Survey
from .verdicts import DROPPED

_OF_A_RAMP = ["id", "score", "corner", "streets", "quadrant", "captured", "link", "geometry"]


def check_inventory(
    path: Path | str,
    inventory: Path | str,
    out: Path | str,
    *,
    layer: str | None = None,
    crs: str | None = None,
    where: str | None = None,
    distance_m: float = MATCH_DISTANCE_M,
    quadrant_field: str | None = None,
    overwrite: bool = False,
) -> InventoryCheck:
    """Write `agree`, `not_in_inventory` and `listed_not_seen`. `where` keeps the real ramps."""
    out = Path(out)
    refuse_survey(out)
    if out.resolve() == Path(inventory).resolve():
        raise InputError(f"{out} is the inventory itself; choose another name.")
    check_destination(out, overwrite)
    records = read_layer(inventory, layer, crs=crs, where=where)
    with Survey.open(path) as survey:
        ramps, missing = (
            findings.loc[~findings["verdict"].isin(DROPPED), _OF_A_RAMP]
            for findings in (survey.read("ramps"), survey.read("missing_ramps"))
        )
        surveyed = Surveyed(ramps, missing, survey.read("corners"), survey.read("intersections"))
        credits = credits_of(survey)
    check = compare_inventory(records, surveyed, distance_m, quadrant_field)
    write_layers(vars(check), out, credits, overwrite=overwrite)
    return check

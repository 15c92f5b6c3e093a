"""Starts a survey with its intersections and corners, before any imagery is read."""

from pathlib import Path

from ..errors import InputError
from ..geo.places import Places
from .lock import open_for_scan
from .places import PlacesInput, add_places, load_places


def find_intersections(
    streets: PlacesInput,
    out: Path | str,
    *,
    layer: str | None = None,
    overpass_url: str | None = None,
) -> Places:
    """Write the layers `intersections`, `corners` and `crossing_ends`; a scan may fill them in."""
    given = load_places(streets, layer, overpass_url)
    with open_for_scan(out) as survey, survey.transaction():
        if survey.query("SELECT 1 FROM corners WHERE status IS NOT NULL LIMIT 1"):
            raise InputError(
                f"{out} holds a scan; choose another name, or add these streets with 'scan'."
            )
        places = add_places(survey, given)
        survey.sync("corners", places.corners)
    return places

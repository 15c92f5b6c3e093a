"""A survey from any detector's sightings, with no pictures and no model."""

from pathlib import Path

from ..geo.locate import LocateSettings
from ..geo.sightings import read_sightings
from .findings import Summary, summarise, write_layers
from .fusing import fuse
from .lock import open_for_scan
from .panoramas import READ, mark_used, store_panoramas
from .places import PlacesInput, add_places, load_places

_COLLECTION = "table"
_PANORAMAS_A_TILE = 20_000
"""The whole table is in memory anyway, and fewer tiles are faster."""


def locate(
    sightings: Path | str,
    out: Path | str,
    *,
    places: PlacesInput | None = None,
    layer: str | None = None,
    settings: LocateSettings | None = None,
    overpass_url: str | None = None,
) -> Summary:
    """Project and fuse a table of sightings. They take the place of an earlier table's."""
    settings = settings or LocateSettings()
    panoramas, seen = read_sightings(sightings)
    given = load_places(places, layer, overpass_url)
    ids = panoramas["panorama"].tolist()
    with open_for_scan(out) as survey, survey.transaction():
        store_panoramas(
            survey, panoramas, source=_COLLECTION, collection=_COLLECTION, state=READ, model=None
        )
        mark_used(survey, ids, _COLLECTION, only=True)
        survey.delete("sightings", panorama=ids)
        survey.append("sightings", seen)
        located = fuse(survey, add_places(survey, given), settings, tile_size=_PANORAMAS_A_TILE)
        write_layers(survey, located, settings)
        return summarise(survey)

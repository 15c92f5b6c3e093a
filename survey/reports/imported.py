"""A city's own audit or inventory, as the missing ramps of a new survey."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import pandas as pd
from geopandas import GeoDataFrame

from ...errors import InputError
from ...geo.io.export import check_destination
from ...geo.io.layers import read_layer
from ...geo.io.output import refuse_input, written_whole
from ...geo.io.tables import find_column
from ...geo.places.places import LoadedPlaces
from ...geo.planning.audits import place_points
from ...geo.planning.features import as_text
from ...vocabulary import VERDICTS, typed_verdict
from ..store.file import Survey, is_survey
from ..store.places import PlacesInput, add_places, load_places
from ..store.schema import TABLES
from .export import refuse_survey

MOST_POINTS = 500_000
"""Ranking so many takes about a minute and 2 GB."""

_EXPORTED = ("lon", "lat", "x", "y", "credits")
"""Columns that an export to a spreadsheet adds."""
_RESERVED = {"fid", "geom", "geometry", "crossing_end", *_EXPORTED}
_PLACE_TABLES = ("streets", "intersections", "given_corners", "corners", "crossing_ends")


@dataclass(frozen=True)
class KnownRamps:
    points: GeoDataFrame
    """With the columns of a missing ramp, and the layer's own fields."""
    given: LoadedPlaces
    files: list[Path]


def import_points(
    path: Path | str,
    out: Path | str,
    *,
    streets: PlacesInput | None = None,
    layer: str | None = None,
    where: str | None = None,
    crs: str | None = None,
    credit: str | None = None,
    overwrite: bool = False,
) -> GeoDataFrame:
    """Make the survey `out` from a layer of missing ramps, and return them as they are stored.

    streets: centerlines, which give each point its corner, crossing end and street names.
    layer, where, crs: which layer and which of its points, and their CRS if the file names none.
    credit: what the credits call the points; their file's name if left out.
    """
    audit = read_audit(Path(path), layer, crs, where, streets)
    with survey_of(audit, Path(out), credit, overwrite):
        return audit.points


def read_audit(
    path: Path, layer: str | None, crs: str | None, where: str | None, streets: PlacesInput | None
) -> KnownRamps:
    """The points that pass `where`, each placed among the `streets` if there are any."""
    own = read_layer(path, layer, crs=crs, where=where)
    if len(own) > MOST_POINTS:
        raise InputError(
            f"{path.name} has {len(own):,} points, and a survey takes at most {MOST_POINTS:,}; "
            "filter it to the missing ramps, or to one district."
        )
    points, given = _as_findings(own, path), load_places(streets)
    if given.streets is not None:
        field = find_column(own, "quadrant", "corner", "quad", "direction")
        quadrants = own[field] if field else None
        placed = place_points(points, given.places, given.streets, quadrants)
        for name in placed.columns.intersection(points.columns):  # The city's own words come first.
            placed[name] = points[name].astype(object).fillna(placed[name])
        points = points.drop(columns=placed.columns, errors="ignore").join(placed)
    files = [Path(each) for each in (path, streets) if isinstance(each, str | PathLike)]
    return KnownRamps(points, given, files)


@contextmanager
def survey_of(
    audit: KnownRamps, out: Path, credit: str | None, overwrite: bool, inputs: Iterable[Path] = ()
) -> Iterator[Survey]:
    """A survey that holds the audit, and becomes `out` if nothing fails. No input is replaced."""
    if out.suffix.lower() != ".gpkg":
        raise InputError(f"A survey is a .gpkg file; choose another name than {out.name}.")
    refill = _is_refilled(out, overwrite, [*audit.files, *inputs])
    with (
        nullcontext(out) if refill else written_whole(out) as file,
        Survey.open(file, create=True) as survey,
        survey.transaction(),
    ):
        _store(survey, audit, credit or audit.files[0].name)
        yield survey


def _is_refilled(out: Path, overwrite: bool, inputs: Iterable[Path | str]) -> bool:
    """Whether `out` is an earlier ranking that nobody has worked on; else it must be free to write.

    Such a ranking is refilled in place, as QGIS may hold it.
    """
    if overwrite and is_survey(out):
        with Survey.open(out) as survey:
            unreviewed = not survey.query("SELECT 1 FROM verdicts LIMIT 1")
            if survey.setting("imported") and unreviewed:
                refuse_input(out, inputs)
                return True
        refuse_survey(out)
    check_destination(out, overwrite, inputs)
    return False


def _store(survey: Survey, audit: KnownRamps, credit: str) -> None:
    """It takes the place of an earlier audit and its streets."""
    survey.set_setting("imported", credit)
    survey.set_setting("streets_credit", "")
    survey.set_setting("scheme", None)
    for table in ("missing_ramps", "scenarios", *_PLACE_TABLES):
        survey.delete(table)
    survey.sync("corners", add_places(survey, audit.given).corners)
    survey.add_columns("missing_ramps", audit.points)
    survey.upsert("missing_ramps", audit.points)


def _as_findings(points: GeoDataFrame, path: Path) -> GeoDataFrame:
    """The layer's own fields are kept; any that a survey has a use for get `source_` in front."""
    if (points.count_coordinates() != 1).any():
        raise InputError(f"{path.name} must hold single points; choose a layer of missing ramps.")
    fields: dict[str, pd.Series] = {}
    reserved = {*_RESERVED, *TABLES["missing_ramps"].columns}
    for name, values in points.drop(columns="geometry").items():
        plain = name.lower()
        is_key = plain == "id" and as_text(values).is_unique and all(as_text(values))
        if (is_key or plain in ("streets", "quadrant", "verdict")) and plain not in fields:
            fields[plain] = as_text(values).replace("", None)
            continue
        while name.lower() in reserved:
            name = f"source_{name}"
        reserved.add(name.lower())
        fields[name] = values.map(_plain_value) if values.dtype == object else values
    if "verdict" in fields:
        fields["verdict"] = _verdicts(fields["verdict"], path)
    spots = points.representative_point()
    numbers = [f"M-{number:0{len(str(len(points)))}}" for number in range(1, len(points) + 1)]
    defaults = {"id": numbers, "streets": None, "verdict": None}
    found = {"found_lon": spots.x, "found_lat": spots.y}
    return GeoDataFrame(defaults | fields | found, points.index, geometry=spots)


def _verdicts(words: pd.Series, path: Path) -> pd.Series:
    """A word that is not understood could be a rejection, so it is not passed over."""
    ours = words.map(typed_verdict, na_action="ignore")
    ours = ours.mask(ours == "")
    if (unknown := ours.notna() & ~ours.isin(VERDICTS)).any():
        known = ", ".join(verdict.replace("_", " ") for verdict in VERDICTS)
        raise InputError(
            f"{path.name} has the verdict '{words[unknown].iloc[0]}'; "
            f"write one of {known}, or leave it empty, or rename the field."
        )
    return ours


def _plain_value(value: object) -> object:
    """GeoJSON may hold lists and objects, which a table cannot."""
    return value if pd.api.types.is_scalar(value) else str(value)

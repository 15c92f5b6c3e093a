"""Rows that come back in a table or a field package, as entries of the log.

An entry's `uid` is a digest of what its row says, so a row counts once however often it is merged.
Such an entry replaces none: where it contradicts the survey, a person decides.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from ...errors import InputError
from ...vocabulary import LAYERS, LONGEST_REASON, REPLACE, typed_verdict
from ..store.file import Survey
from ..store.geopackage import point_of
from ..store.log.entries import Entry, Log, Place, stamp
from ..store.log.layers import Spot
from ..store.stages import shares
from ..store.upkeep import digest
from ..store.verdicts import check_verdict, stage_details

Row = dict[str, Any]
Spots = dict[str, tuple[Place, Spot]]


@dataclass(frozen=True)
class Returned:
    entries: list[Entry]
    photos: dict[str, bytes] = field(default_factory=dict)


def read_verdict_table(survey: Survey, path: Path) -> Returned:
    from ...geo.io.tables import TABLE_SUFFIXES, Column, find_column, read_table

    if path.suffix.lower() not in TABLE_SUFFIXES:
        raise InputError(
            f"{path.name} cannot be merged; choose a copy of the survey, a field package, "
            "or a .csv or .xlsx table."
        )
    columns = [
        Column("id", blanks=True),
        *(Column(name, required=False) for name in ("verdict", "reason", "stage", "contract")),
        Column("note", required=False, aliases=("notes", "comment", "comments")),
        Column("who", required=False, aliases=("reviewer",)),
        Column("time", "date", required=False),
        Column("stage_date", "date", required=False, aliases=("date",)),
        Column("actual_cost", "number", required=False),
    ]
    table = read_table(path, columns)
    # In an export, which has a rank, `cost` is the estimate.
    if find_column(table, "cost") and not find_column(table, "rank"):
        columns[-1] = replace(columns[-1], aliases=("cost",))
        table = read_table(path, columns)
    table = table[[column.name for column in columns]]
    rows = table.astype(object).where(table.notna(), None).to_dict("index")
    rows = {line: row for line, row in rows.items() if says_something(row)}
    if not rows:
        raise InputError(f"{path.name} has no 'verdict', 'note' or 'stage'; fill in such a column.")
    places, entries = places_by_id(survey), []
    for line, row in rows.items():
        with naming(f"{path.name}, line {line}"):
            if row["stage"] and row["id"].casefold() not in places:
                entries += _for_package(survey, places, row, path)
            else:
                entries += entries_of(*look_up(places, row["id"]), row, path.name, saved_at(path))
    return Returned(entries)


def _for_package(survey: Survey, places: Spots, row: Row, path: Path) -> list[Entry]:
    """Which of its ramps are left to build changes with the merge, so the row is known whole."""
    step = digest(*map(str, row.values()))
    if known := Log(survey).select("step = ?", step):
        return known
    return [
        entry | {"step": step}
        for id_, cost in shares(survey, [row["id"]], row["actual_cost"]).items()
        for entry in entries_of(
            *look_up(places, id_), row | {"actual_cost": cost}, path.name, saved_at(path)
        )
    ]


def says_something(row: Row) -> bool:
    return any(row.get(name) for name in ("verdict", "note", "photo", "stage"))


def entries_of(place: Place, spot: Spot, row: Row, source: str, saved: datetime) -> list[Entry]:
    """A row with no author or time takes the name of its file, and when that was saved."""
    verdict, stage = typed_verdict(row.get("verdict") or ""), (row.get("stage") or "").lower()
    note, time = row.get("note") or None, row.get("time")
    if len(note or "") > LONGEST_REASON:
        raise InputError(f"The note is over {LONGEST_REASON:,} characters long; shorten it.")
    said: list[Entry] = []
    if verdict:
        reason = row.get("reason") or None
        if verdict in ("not_required", REPLACE):
            reason = reason or note or "No reason was given"
        check_verdict(place.layer, verdict, reason or "")
        said.append({"action": "verdict", "verdict": verdict, "reason": reason})
    if stage:
        if place.layer != "missing_ramps":
            raise InputError(
                f"{place.id} is no missing ramp, so it has no stage; leave that empty."
            )
        day = (row.get("stage_date") or time or saved).date()
        details = stage_details(stage, day, row.get("contract"), row.get("actual_cost"))
        said.append({"action": "stage", "details": json.dumps(details)})
    if note or row.get("photo"):
        said = said or [{"action": "note"}]
        said[0] |= {"note": note, "photo": row.get("photo") or None}

    entries = []
    for entry in said:
        # Without the date of saving, which changes while the row does not.
        words = [stage, *map(row.get, ("stage_date", "contract", "actual_cost"))]
        words = words if entry["action"] == "stage" else [entry.get("verdict"), entry.get("reason")]
        uid = digest(
            *map(str, (*place, *words, entry.get("note"), entry.get("photo"), row.get("who"), time))
        )
        about = {"layer": place.layer, "place": place.id, "lon": spot[0], "lat": spot[1]}
        made = {
            "uid": uid,
            "step": uid,
            "time": stamp(time or saved),
            "who": row.get("who") or source,
        }
        entries.append(made | about | entry)
    return entries


def places_by_id(survey: Survey) -> Spots:
    """Each with the spot where it was found, which no merge changes."""
    places = {}
    for layer in LAYERS:
        found = "NULL, NULL" if layer == "corners" else "found_lon, found_lat"
        for id_, geom, lon, lat in survey.query(f"SELECT id, geom, {found} FROM {layer}"):  # nosec B608
            places[id_.casefold()] = (
                Place(layer, id_),
                point_of(geom) if lon is None else (lon, lat),
            )
    return places


def look_up(places: Spots, id_: str) -> tuple[Place, Spot]:
    if id_.casefold() not in places:
        raise InputError(f"The survey has no place with the id '{id_}'; correct or remove the row.")
    return places[id_.casefold()]


def saved_at(path: Path) -> datetime:
    return datetime.fromtimestamp(path.stat().st_mtime, UTC)


@contextmanager
def naming(where: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{where}: {error}") from None

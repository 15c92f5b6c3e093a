"""Which places a reviewer is asked about, and in what order."""

import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple

from ...vocabulary import LACKING, LAYERS, NOT_VISIBLE, STANDING, UNSEEN, Layer, Verdict
from ..store.file import Survey
from ..store.geopackage import point_of
from ..store.log.entries import Log, Place, details_of
from ..store.log.layers import distance_m, source_of
from ..store.log.outcome import rival_verdicts

Show = Literal[
    "unreviewed",
    "all",
    Verdict,
    "replace",
    "unseen",
    "conflict",
    "inventory",
    "disputed",
    "built_since",
]

REVIEW_STATE = "coalesce(verdict, iif(stage = 'built', 'built', 'unreviewed'))"
"""Of a missing ramp, in SQL. One that is built leaves nothing to review."""

_SAME_CROSSING_END_M = 3.5
_SAME_SPOT_M = 2.0


class Question(NamedTuple):
    place: Place
    why: str = ""


@dataclass(frozen=True)
class Filter:
    search: str = ""
    district: str | None = None
    year: int | None = None
    package: str | None = None
    items: list[str] | None = None


def questions(survey: Survey, layer: Layer, show: Show, only: Filter) -> list[Question]:
    if show in NAMED:
        asked = NAMED[show](survey)
    else:
        state = REVIEW_STATE if layer == "missing_ramps" else "coalesce(verdict, 'unreviewed')"
        test = f"? IN ('all', {state})"
        best = "id" if layer == "corners" else "score DESC, id"
        rows = survey.query(f"SELECT id FROM {layer} WHERE {test} ORDER BY {best}", show)  # nosec B608
        asked = [Question(Place(layer, id_)) for [id_] in rows]
    if only == Filter():
        return asked
    kept = {name: _kept(survey, name, only) for name in {each.place.layer for each in asked}}
    return [each for each in asked if each.place.id in kept[each.place.layer]]


def note_inventory(survey: Survey, doubts: Iterable[Question]) -> None:
    """Keep what an inventory check disagrees about, in place of the last check's."""
    with survey.transaction():
        survey.delete("inventory_doubts")
        for (layer, id_), why in dict(doubts).items():
            survey.put("inventory_doubts", {"layer": layer, "place": id_, "why": why})


def _kept(survey: Survey, layer: str, only: Filter) -> set[str]:
    work = """(?1 IS NULL OR district = ?1) AND (?2 IS NULL OR year = ?2)
        AND (?3 IS NULL OR package = ?3)"""
    if layer != "missing_ramps":
        work = f"""coalesce(?1, ?2, ?3) IS NULL OR intersection IN (
            SELECT intersection FROM missing_ramps WHERE intersection != '' AND {work})"""  # nosec B608
    sql = f"SELECT id, streets FROM {layer} WHERE {work}"  # nosec B608
    words = _plain(only.search).split()
    rows = survey.query(sql, only.district, only.year, only.package)
    if only.items is not None:
        wanted = set(only.items)
        rows = [row for row in rows if row["id"] in wanted]
    texts = ((id_, _plain(f"{id_} {streets or ''}")) for id_, streets in rows)
    return {id_ for id_, text in texts if all(word in text for word in words)}


def _plain(text: str) -> str:
    if not text.isascii():
        text = "".join(
            c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c)
        )
    return text.casefold()


def _unseen(survey: Survey) -> list[Question]:
    sql = f"""SELECT id FROM corners WHERE status IN {UNSEEN} AND verdict IS NULL
        ORDER BY status != '{NOT_VISIBLE}', worth_visit IS NOT 1, id"""  # nosec B608
    return [Question(Place("corners", id_)) for [id_] in survey.query(sql)]


def _conflicts(survey: Survey) -> list[Question]:
    sql = "SELECT id FROM missing_ramps WHERE conflict AND verdict IS NULL ORDER BY score DESC, id"
    why = "Some pictures show a ramp here, and others show none."
    return [Question(Place("missing_ramps", id_), why) for [id_] in survey.query(sql)]


def _inventory(survey: Survey) -> list[Question]:
    sql = """SELECT place, why FROM inventory_doubts CROSS JOIN {0} AS t ON t.id = place
        WHERE layer = '{0}' AND verdict IS NULL ORDER BY place"""
    return [
        Question(Place(layer, id_), why)
        for layer in ("missing_ramps", "corners", "ramps")
        for id_, why in survey.query(sql.format(layer))
    ]


def _disputed(survey: Survey) -> list[Question]:
    log, asked = Log(survey), []
    for layer in LAYERS:
        for [id_] in survey.query(f"SELECT id FROM {layer} WHERE disputed ORDER BY id"):  # nosec B608
            sides = [
                f"{entry['who'] or 'An earlier review'}: {entry['verdict'].replace('_', ' ')}."
                for entry in rival_verdicts(log.history(Place(layer, id_)))
            ]
            asked.append(Question(Place(layer, id_), " ".join(["Reviewers disagree.", *sides])))
    return [Question(*pair) for pair in dict(_doubles(log) + asked).items()]


def _doubles(log: Log) -> list[Question]:
    """Added points that stand on another, until they are judged again or one is dismissed."""
    pairs = log.survey.query(
        f"""SELECT a.id, a.geom, b.id, b.geom
        FROM (SELECT * FROM missing_ramps WHERE origin = 'added' AND {LACKING}) AS a
        JOIN (SELECT * FROM missing_ramps WHERE {LACKING}) AS b ON b.corner IS a.corner
        WHERE b.origin IS NOT 'added' OR b.id < a.id ORDER BY a.id"""  # nosec B608
    )
    asked = []
    for id_, geom, other, other_geom in pairs:
        place = Place("missing_ramps", id_)
        if distance_m(point_of(geom), point_of(other_geom)) <= _SAME_SPOT_M:
            judged = [entry for entry in log.history(place) if entry["verdict"]]
            if len(judged) == 1 and judged[0]["action"] == "add":
                asked.append(
                    Question(
                        place, f"{other} is at this spot too. Reject one if they are the same."
                    )
                )
    return asked


def _built_since(survey: Survey) -> list[Question]:
    pairs = survey.query(
        f"""SELECT m.id, m.geom, m.captured, r.geom, r.captured
        FROM (SELECT * FROM missing_ramps WHERE {LACKING}
            AND (verdict = 'confirmed' OR stage IN ('planned', 'contracted'))) AS m
        JOIN (SELECT * FROM ramps WHERE origin = 'model' AND {STANDING}) AS r USING (corner)
        WHERE corner != '' AND r.captured > coalesce(m.captured, '') ORDER BY m.id"""  # nosec B608
    )
    log, asked = Log(survey), {}
    for id_, gap, seen_missing, ramp, seen_built in pairs:
        place = Place("missing_ramps", id_)
        near = distance_m(point_of(gap), point_of(ramp)) <= _SAME_CROSSING_END_M
        if near and seen_built > _pictured(log, place, seen_missing):
            asked[place] = f"A picture of {seen_built[:10]} shows a ramp here. Was it built since?"
    return [Question(*pair) for pair in asked.items()]


def _pictured(log: Log, place: Place, captured: str | None) -> str:
    """The date of the newest picture that those who confirmed the gap could have seen."""
    entries = log.history(place) or log.history(source_of(place) or place)
    dates = [details_of(entry).get("pictured", "") for entry in entries]
    return max([captured or "", *dates]) or max((e["time"][:10] for e in entries), default="")


NAMED: dict[str, Callable[[Survey], list[Question]]] = {
    "unseen": _unseen,
    "conflict": _conflicts,
    "inventory": _inventory,
    "disputed": _disputed,
    "built_since": _built_since,
}

"""The survey file: rows change in place, in transactions, so QGIS may hold it open meanwhile.

Only the methods that take or give a frame load pandas, which keeps review quick to start.
In SQL, every name is quoted and every value is bound.
"""

from __future__ import annotations

import glob
import json
import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...errors import InputError, SurveyError
from . import geopackage, upkeep
from .connection import (
    PATIENCE_MS,
    Lease,
    connect,
    explained,
    leave_wal,
    may_write,
    scratch_copy,
    trouble,
)
from .geopackage import listed, quoted

if TYPE_CHECKING:
    import pandas as pd

_ROWS_AT_ONCE = 2000
"""As Python values, rows take several times the memory of their frame."""


class Survey:
    def __init__(self, path: Path, connection: sqlite3.Connection, writable: bool = True) -> None:
        self.path = path
        self.connection = connection
        self.writable = writable
        self._lease = Lease(path)

    @classmethod
    @contextmanager
    def open(
        cls, path: Path | str, *, create: bool = False, read_only: bool = False
    ) -> Iterator[Survey]:
        """A file that may not be written opens too, and only changes to it are refused."""
        path = Path(path)
        if create:
            path.parent.mkdir(parents=True, exist_ok=True)
        elif not path.is_file():
            raise SurveyError(f"There is no survey at {path}; check the path, or run a scan first.")
        writable = create or (not read_only and may_write(path))
        with explained(path), ExitStack() as stack:
            survey = cls(path, stack.enter_context(closing(connect(path, writable))), writable)
            stack.callback(survey._lease.release)
            if create:
                upkeep.create(survey)
            upkeep.check_format(survey)
            if writable:
                leave_wal(survey.connection)
                survey.repair()
            elif upkeep.is_outdated(survey):
                copy = cls(path, stack.enter_context(closing(scratch_copy(survey.connection))))
                copy._lease = Lease(None)
                upkeep.upgrade(copy)
                survey.connection = copy.connection
            yield survey

    def repair(self) -> None:
        """Make good what an earlier release, another program or a kill has left undone."""
        from .acts import mend

        upkeep.upgrade(self)
        mend(self)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All or nothing. A transaction inside another is part of the outer one."""
        if not self.writable:
            raise trouble(self.path, "READONLY")
        if self.connection.in_transaction:
            yield
            return
        self._lease.take()
        with explained(self.path), self.connection:
            self.connection.execute("BEGIN IMMEDIATE")
            yield
        # Only for a file of release 0.1.0 that is held open elsewhere, and so keeps its WAL.
        with suppress(sqlite3.OperationalError):
            self.connection.execute("PRAGMA wal_checkpoint(PASSIVE)")

    @cached_property
    def id(self) -> str:
        """What all copies of this survey have in common."""
        return self.setting("id")

    def wait_at_most(self, milliseconds: int = PATIENCE_MS) -> None:
        """For other programs to let go of the file."""
        self.query(f"PRAGMA busy_timeout = {milliseconds}")

    def waiting_file(self, name: str) -> Path:
        """Where entries wait while a reader holds the survey; see `acts.past_readers`."""
        return Path(f"{self.path}-waiting-{self.id}-{name}.json")

    def waiting_files(self) -> list[Path]:
        pattern = glob.escape(self.waiting_file("").stem) + "*.json"
        return sorted(self.path.parent.glob(pattern))

    def query(self, sql: str, *parameters: Any) -> list[sqlite3.Row]:
        with explained(self.path):
            return self.connection.execute(sql, parameters).fetchall()

    def setting(self, key: str, default: Any = None) -> Any:
        rows = self.query("SELECT value FROM settings WHERE id = ?", key)
        return json.loads(rows[0][0]) if rows else default

    def set_setting(self, key: str, value: Any) -> None:
        self.put("settings", {"id": key, "value": json.dumps(value, default=str)})

    def columns(self, table: str) -> dict[str, str]:
        """Each column's GeoPackage type."""
        return dict(map(tuple, self.query("SELECT name, type FROM pragma_table_info(?)", table)))

    def read(self, table: str, columns: Sequence[str] | None = None, **equal: Any) -> pd.DataFrame:
        """Rows in `fid` order whose columns equal the given values, or one of a list of them."""
        from .frames import to_frame

        self._kinds(table, equal)
        kinds = self._kinds(table, columns or list(self.columns(table))[1:])
        condition, values = _condition(equal)
        sql = f"SELECT {listed(kinds)} FROM {quoted(table)} WHERE {condition} ORDER BY fid"  # nosec B608
        with explained(self.path), closing(self.connection.execute(sql, values)) as rows:
            return to_frame(iter(partial(rows.fetchmany, _ROWS_AT_ONCE), []), kinds)

    def put(self, table: str, row: Mapping[str, Any]) -> None:
        """Add one row of plain values, or update the row of that id."""
        self._insert(table, list(row), [tuple(row.values())])

    def upsert(self, table: str, frame: pd.DataFrame) -> None:
        """Add rows, or update those of the same id, if any. Other columns are left alone."""
        with self.transaction():
            for part in _parts(frame):
                values = self._values(table, part)
                self._insert(table, list(values), list(zip(*values.values(), strict=True)))

    def update(self, table: str, frame: pd.DataFrame, *, key: str = "id") -> None:
        """Like `upsert`, but adds no row."""
        with self.transaction():
            for part in _parts(frame):
                values = self._values(table, part.drop(columns=key))
                changes = ", ".join(f"{quoted(name)} = ?" for name in values)
                self.connection.executemany(
                    f"UPDATE {quoted(table)} SET {changes} WHERE {quoted(key)} = ?",  # nosec B608
                    zip(*values.values(), part[key].tolist(), strict=True),
                )
            geopackage.note_change(self.connection, table)

    def sync(self, table: str, frame: pd.DataFrame) -> None:
        """Like `upsert`, and deletes the rows that the frame lacks."""
        with self.transaction():
            stored = {row[0] for row in self.query(f"SELECT id FROM {quoted(table)}")}  # nosec B608
            self.delete(table, id=stored - set(frame["id"]))
            self.upsert(table, frame)

    def delete(self, table: str, **equal: Any) -> None:
        self._kinds(table, equal)
        condition, values = _condition(equal)
        with self.transaction():
            self.query(f"DELETE FROM {quoted(table)} WHERE {condition}", *values)  # nosec B608
            geopackage.note_change(self.connection, table)

    def add_columns(self, table: str, frame: pd.DataFrame) -> None:
        """Make room for the fields of a user's own layer."""
        from .frames import kind_of

        for name in frame.columns.difference(["geometry", *self.columns(table)], sort=False):
            geopackage.add_column(self.connection, table, name, kind_of(frame[name]))

    def _kinds(self, table: str, names: Iterable[str]) -> dict[str, str]:
        """The types of these columns. SQLite itself would read a misspelt name as a text."""
        kinds = self.columns(table)
        stored = ["geom" if name == "geometry" else name for name in names]
        if unknown := [name for name in stored if name not in kinds]:
            raise InputError(f"A survey's {table} has no column '{unknown[0]}'; check its name.")
        return {name: kinds[name] for name in stored}

    def _values(self, table: str, frame: pd.DataFrame) -> dict[str, list[Any]]:
        from .frames import to_values

        frame = frame.drop(columns="fid", errors="ignore")
        columns = zip(self._kinds(table, frame).items(), frame.items(), strict=True)
        return {name: to_values(column, kind) for (name, kind), (_, column) in columns}

    def _insert(self, table: str, names: list[str], rows: list[tuple[Any, ...]]) -> None:
        # Not ON CONFLICT, which breaks the triggers of a spatial index that GDAL has added.
        slots = {name: f"?{number}" for number, name in enumerate(names, 1)}
        target = quoted(table)
        insert = f"INSERT INTO {target} ({listed(names)}) SELECT {', '.join(slots.values())}"  # nosec B608
        with self.transaction():
            if "id" in names:
                changes = ", ".join(f"{quoted(name)} = {slot}" for name, slot in slots.items())
                same = f"WHERE id = {slots['id']}"
                self.connection.executemany(f"UPDATE {target} SET {changes} {same}", rows)  # nosec B608
                insert += f" WHERE NOT EXISTS (SELECT 1 FROM {target} {same})"  # nosec B608
            self.connection.executemany(insert, rows)
            geopackage.note_change(self.connection, table)


def _parts(frame: pd.DataFrame) -> list[pd.DataFrame]:
    if len(frame) <= _ROWS_AT_ONCE:
        return [frame]
    return [frame.iloc[at : at + _ROWS_AT_ONCE] for at in range(0, len(frame), _ROWS_AT_ONCE)]


def _condition(equal: Mapping[str, Any]) -> tuple[str, list[Any]]:
    tests, values = ["1"], []
    for name, value in equal.items():
        if value is None or isinstance(value, str | int | float):
            tests.append(f"{quoted(name)} IS ?")
            values.append(value)
        else:
            tests.append(f"{quoted(name)} IN (SELECT value FROM json_each(?))")  # nosec B608
            values.append(json.dumps(list(value), default=int))
    return " AND ".join(tests), values


def is_survey(path: Path) -> bool:
    """Whether it is one of any version, even one that cannot be opened just now."""
    if not path.is_file():
        return False
    sql = "SELECT count(*) FROM sqlite_master WHERE name IN ('verdicts', 'sightings')"
    try:
        with closing(connect(path, may_write(path))) as connection:
            return bool(connection.execute(sql).fetchone()[0] == 2)
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorname == "SQLITE_NOTADB":
            return False
        raise InputError(f"{path} is damaged or locked; choose another file.") from error

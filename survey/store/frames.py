"""Data frames to and from the rows of a survey's tables."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from . import geopackage

_KINDS = {
    "boolean": "BOOLEAN",
    "integer": "INTEGER",
    "floating": "REAL",
    "mixed-integer-float": "REAL",
    "datetime64": "DATETIME",
    "datetime": "DATETIME",
    "date": "DATE",
    "bytes": "BLOB",
}


def kind_of(column: pd.Series) -> str:
    """The GeoPackage type that holds these values."""
    return _KINDS.get(pd.api.types.infer_dtype(column), "TEXT")


def to_values(column: pd.Series, kind: str) -> list[Any]:
    if kind in ("POINT", "MULTILINESTRING", "MULTIPOLYGON"):
        return geopackage.blobs(np.asarray(column, dtype=object), kind)
    if kind in ("DATE", "DATETIME"):
        times = _times(column).dt.tz_localize(None).to_numpy("datetime64[ms]")
        if kind == "DATE":
            values = np.datetime_as_string(times, "D").astype(object)
        else:
            values = np.datetime_as_string(times, "ms", timezone="UTC").astype(object)
        values[np.isnat(times)] = None
        return values.tolist()
    plain = column.to_numpy(object, na_value=None).tolist()
    if column.dtype != object:
        return plain
    # SQLite would take a NumPy integer for a blob.
    return [value.item() if isinstance(value, np.generic) else value for value in plain]


def to_frame(batches: Iterable[Sequence[Sequence[Any]]], kinds: Mapping[str, str]) -> pd.DataFrame:
    """From batches of rows. The column `geom` becomes the geometry of a GeoDataFrame."""
    values: dict[str, list[Any]] = {name: [] for name in kinds}
    count = 0
    for rows in batches:
        count += len(rows)
        for name, column in zip(kinds, zip(*rows, strict=True), strict=True):
            values[name].extend(_compact(column, name, kinds[name]))
    shapes = values.pop("geom", None)
    frame = pd.DataFrame(
        {name: _to_column(values.pop(name), kinds[name]) for name in list(values)},
        index=pd.RangeIndex(count),
    )
    if shapes is None:
        return frame
    return gpd.GeoDataFrame(frame, geometry=np.fromiter(shapes, object, count), crs=4326)


def _compact(values: Sequence[Any], name: str, kind: str) -> Iterable[Any]:
    if name == "geom":
        wkb = np.array([blob and geopackage.wkb_of(blob) for blob in values], dtype=object)
        return shapely.from_wkb(wkb)
    if kind != "TEXT":
        return values
    # Most texts repeat, as a street's name does, and one copy serves all.
    known: dict[Any, Any] = {}
    return map(known.setdefault, values, values)


def _to_column(values: Sequence[Any], kind: str) -> pd.Series:
    if kind == "REAL":
        return pd.Series(np.array(values, dtype=float))
    if kind == "INTEGER":
        return pd.Series(values, dtype="Int64" if None in values else "int64")
    if kind == "BOOLEAN":
        return pd.Series([bool(value) for value in values], dtype=bool)
    column = pd.Series(values, dtype=object)
    return _times(column) if kind == "DATETIME" else column


def _times(column: pd.Series) -> pd.Series:
    return pd.to_datetime(column, utc=True, format="ISO8601")

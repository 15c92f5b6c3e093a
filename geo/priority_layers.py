"""The user's layers that a scheme names, and the values in their fields."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd
from geopandas import GeoDataFrame

from ..errors import InputError
from .arrays import Floats
from .cells import CellError, parse_numbers
from .layers import read_layer
from .priority_scheme import Layer
from .tables import find_column


def read_features(
    layers: Sequence[Layer], field: str | None, allow_empty: bool = False
) -> GeoDataFrame:
    """The features of all these layers, with the field as text in the column `value`."""
    parts = []
    for layer in layers:
        features = read_layer(layer.path, layer.layer, where=layer.where, allow_empty=allow_empty)
        values = _field(features, field, Path(layer.path)) if field and len(features) else ""
        parts.append(features[["geometry"]].assign(value=values))
    return pd.concat(parts, ignore_index=True)


def as_text(values: pd.Series) -> pd.Series:
    """Ward 3 is "3" even in a field of decimal numbers, and nothing is ""."""
    texts = values.astype("string").fillna("").str.strip()
    return texts.str.removesuffix(".0") if values.dtype.kind == "f" else texts


def as_numbers(texts: pd.Series, name: str) -> Floats:
    try:
        return parse_numbers(texts.str.removesuffix("%").astype(object)).to_numpy(float)
    except CellError as error:
        raise InputError(f"In the layer for {name}, {error.problem}.") from error


def as_years(texts: pd.Series, name: str) -> Floats:
    """The year in "2028", "FY2028-29" or a date; NaN where there is nothing, or 0."""
    years = texts.str.extract(r"(?<!\d)((?:19|20|21)\d\d)(?!\d)", expand=False).astype(float)
    if (unclear := years.isna() & ~texts.isin(["", "0"])).any():
        raise InputError(
            f"In the layer for {name}, '{texts[unclear].iloc[0]}' names no year; "
            "write it with four digits, or leave it empty."
        )
    return years.to_numpy()


def _field(features: GeoDataFrame, field: str, path: Path) -> pd.Series:
    column = find_column(features, field)
    if column is None:
        fields = ", ".join(features.columns.drop("geometry")) or "none"
        raise InputError(f"{path.name} has no field '{field}'; choose one of its own: {fields}.")
    return as_text(features[column])

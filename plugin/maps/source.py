"""Reads a survey file through QGIS, never for writing: only the engine writes it."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from qgis.core import QgsExpression, QgsProviderRegistry, QgsVectorLayer

from ...errors import RampGapError
from ..strings import tr

Row = dict[str, Any]

TO_BUILD = "coalesce(verdict, '') NOT IN ('rejected', 'not_required')"
"""The findings that still stand, in words that both SQL and QGIS expressions understand."""


class MapError(RampGapError):
    """A map cannot be made; the text names the cause and the remedy."""


def _open(path: str | Path, name: str, **parts: str) -> QgsVectorLayer:
    options = QgsVectorLayer.LayerOptions(loadDefaultStyle=False)
    options.forceReadOnly = True
    uri = QgsProviderRegistry.instance().encodeUri("ogr", {"path": str(path), **parts})
    return QgsVectorLayer(uri, name, "ogr", options)


def open_layer(path: str | Path, table: str, name: str = "") -> QgsVectorLayer:
    layer = _open(path, name or table, layerName=table)
    layer.setReadOnly(True)
    return layer


def path_of(layer: QgsVectorLayer) -> Path:
    return Path(QgsProviderRegistry.instance().decodeUri("ogr", layer.source())["path"])


def select(path: str | Path, sql: str, *values: object) -> list[Row]:
    """The rows of a query, with a value quoted into each `{}`. NULL comes back as None."""
    layer = _open(path, "query", subset=sql.format(*map(_literal, values)))
    names = layer.fields().names()
    return [dict(zip(names, map(plain, row.attributes()))) for row in layer.getFeatures()]


def _literal(value: object) -> str:
    return (
        "'" + str(value).replace("'", "''") + "'"
        if isinstance(value, str)
        else QgsExpression.quotedValue(value)
    )


def plain(value: Any) -> Any:
    """None in place of QGIS's NULL, and of an empty date."""
    return None if hasattr(value, "isNull") and value.isNull() else value


def tables(path: str | Path) -> set[str]:
    """Raises MapError unless the file is a survey, or a programme made from other points."""
    found = set()
    if Path(path).is_file():
        found = {row.get("name") for row in select(path, "SELECT name FROM sqlite_master")}
    if "missing_ramps" not in found:
        raise MapError(
            tr("{path} is not a RampGap survey. Choose the GeoPackage that a scan wrote.").format(
                path=path
            )
        )
    return {str(name) for name in found}


def setting(path: str | Path, key: str) -> Any:
    if "settings" not in tables(path):
        return None
    rows = select(path, "SELECT value FROM settings WHERE id = {}", key)
    return json.loads(rows[0]["value"]) if rows else None

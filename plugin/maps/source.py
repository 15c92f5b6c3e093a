"""Reads a survey file, never for writing: only the engine writes it."""

from __future__ import annotations

import json
import math
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any

from qgis.core import QgsCoordinateReferenceSystem, QgsPointXY, QgsProviderRegistry, QgsVectorLayer

from ...errors import RampGapError
from ..strings import tr

WGS84 = QgsCoordinateReferenceSystem("EPSG:4326")

TO_BUILD = "coalesce(verdict, '') NOT IN ('rejected', 'not_required')"
"""The findings that still stand, in words that both SQL and QGIS expressions understand."""


class MapError(RampGapError):
    """A map cannot be made; the text names the cause and the remedy."""


def utm_at(place: QgsPointXY) -> QgsCoordinateReferenceSystem:
    """A CRS in which shapes and scales near that longitude and latitude are true."""
    zone = math.floor((place.x() + 180) / 6) % 60 + 1
    return QgsCoordinateReferenceSystem.fromEpsgId((32600 if place.y() >= 0 else 32700) + zone)


def open_layer(path: str | Path, table: str, name: str) -> QgsVectorLayer:
    options = QgsVectorLayer.LayerOptions(loadDefaultStyle=False)
    options.forceReadOnly = True
    uri = QgsProviderRegistry.instance().encodeUri("ogr", {"path": str(path), "layerName": table})
    layer = QgsVectorLayer(uri, name, "ogr", options)
    layer.setReadOnly(True)  # Unlike the option above, this is saved with the project.
    return layer


def path_of(layer: QgsVectorLayer) -> Path:
    return Path(QgsProviderRegistry.instance().decodeUri("ogr", layer.source())["path"])


def select(path: str | Path, sql: str, *values: object) -> list[sqlite3.Row]:
    if not Path(path).is_file():
        raise _unreadable(path, tr("there is no such file"))
    try:
        with closing(sqlite3.connect(path)) as file:
            file.row_factory = sqlite3.Row
            file.execute("PRAGMA query_only = ON")
            return file.execute(sql, values).fetchall()
    except sqlite3.Error as error:
        raise _unreadable(path, str(error)) from error


def tables(path: str | Path) -> set[str]:
    """Raises MapError unless the file is a survey."""
    found = {row["name"] for row in select(path, "SELECT name FROM sqlite_master")}
    if not {"missing_ramps", "settings"} <= found:
        raise _unreadable(path, tr("it lacks a survey's tables"))
    return found


def setting(path: str | Path, key: str) -> Any:
    rows = select(path, "SELECT value FROM settings WHERE id = ?", key)
    return json.loads(rows[0]["value"]) if rows else None


def plain(value: Any) -> Any:
    """None in place of QGIS's NULL."""
    return None if hasattr(value, "isNull") and value.isNull() else value


def _unreadable(path: str | Path, reason: str) -> MapError:
    message = tr("{path} cannot be read as a survey ({reason}). Choose the file that a scan wrote.")
    return MapError(message.format(path=path, reason=reason))

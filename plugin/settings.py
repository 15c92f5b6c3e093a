"""What the plugin remembers in the user's QGIS profile, and what it knows about itself."""

from __future__ import annotations

import configparser
from pathlib import Path

from qgis.core import QgsSettings

ROOT = Path(__file__).parents[1]
"""The plugin's folder, which is also the engine's source."""


def version() -> str:
    metadata = configparser.ConfigParser()
    metadata.read(ROOT / "metadata.txt", encoding="utf-8")
    return metadata["general"]["version"]


def recall(name: str, default: str = "") -> str:
    return QgsSettings().value(f"rampgap/{name}", default, type=str)


def remember(name: str, value: str) -> None:
    QgsSettings().setValue(f"rampgap/{name}", value)

"""What the plugin remembers, in the QGIS profile or the project, and knows about itself."""

from __future__ import annotations

import configparser
from pathlib import Path

from qgis.core import QgsProject, QgsSettings

ROOT = Path(__file__).parents[1]
"""The plugin's folder, which is also the engine's source."""
ICON = ROOT / "plugin" / "icon.svg"


def version() -> str:
    metadata = configparser.ConfigParser()
    metadata.read(ROOT / "metadata.txt", encoding="utf-8")
    return metadata["general"]["version"]


def recall(name: str, default: str = "") -> str:
    return QgsSettings().value(f"rampgap/{name}", default, type=str)


def remember(name: str, value: str) -> None:
    QgsSettings().setValue(f"rampgap/{name}", value)


def project_text(project: QgsProject, name: str, default: str = "") -> str:
    return project.readEntry("rampgap", name, default)[0]


def keep_in_project(project: QgsProject, name: str, value: str) -> None:
    if value != project_text(project, name):  # Writing marks the project as unsaved.
        project.writeEntry("rampgap", name, value)

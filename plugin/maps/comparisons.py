"""Puts what a comparison wrote on the map."""

from __future__ import annotations

from pathlib import Path

from qgis.core import QgsProject, QgsVectorLayer

from ..strings import tr
from .source import open_layer
from .symbols import BLUE, GREY, ORANGE, VERMILION, WHITE, YELLOW, draw, marker


def add_progress(path: str, project: QgsProject) -> None:
    layer = open_layer(path, "progress", tr("Progress"))
    changes = {
        "built": (tr("Built since"), marker("circle", BLUE, 3.4, WHITE)),
        "still_missing": (tr("Still missing"), marker("equilateral_triangle", VERMILION, 4)),
        "newly_found": (tr("Newly found"), marker("diamond", ORANGE, 3.6)),
        "not_seen_again": (tr("Not seen again"), marker("square", GREY, 2.2)),
    }
    draw(layer, [(name, f"change = '{code}'", symbol) for code, (name, symbol) in changes.items()])
    _add_group(path, [layer], project)


def add_inventory_check(path: str, project: QgsProject) -> None:
    looks = {
        "listed_not_seen": (tr("Listed but not seen"), marker("square", VERMILION, 3)),
        "not_in_inventory": (tr("Seen but not listed"), marker("star", YELLOW, 4.4)),
        "agree": (tr("Listed and seen"), marker("circle", BLUE, 2, WHITE)),
    }
    layers = []
    for table, (name, symbol) in looks.items():
        layers.append(open_layer(path, table, name))
        draw(layers[-1], [(name, "", symbol)])
    _add_group(path, layers, project)


def _add_group(path: str, layers: list[QgsVectorLayer], project: QgsProject) -> None:
    group = project.layerTreeRoot().insertGroup(0, Path(path).stem)
    for layer in layers:
        group.addLayer(project.addMapLayer(layer, False))

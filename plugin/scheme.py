"""Priority schemes in QGIS, where a path may be a project layer's id."""

from __future__ import annotations

import copy
import json
import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from qgis.core import QgsProject, QgsProviderRegistry, QgsVectorLayer
from qgis.PyQt.QtCore import QIODevice, QSaveFile

from ..errors import InputError
from ..paths import layer_path
from . import settings
from .strings import tr

Json = dict[str, Any]
"""A scheme or a part of one. The engine checks it; the plugin only edits it and passes it on."""

FEDERAL = settings.ROOT / "geo" / "presets" / "federal.json"
_TRIP_LAYERS = ("people", "sidewalks")


def read(path: Path, project: QgsProject | None) -> Json:
    """With paths made absolute, so that it can be written anywhere."""

    def anchored(entry: Json) -> Json:
        if project is not None and project.mapLayer(entry["path"]):
            return entry
        return {**entry, "path": str(path.parent / entry["path"])}

    with malformed(path):
        return with_layers(json.loads(path.read_bytes()), anchored)


def of_survey(survey: Path, stored: Json, project: QgsProject) -> Json:
    """The rules among a survey's `stored` settings, with the project's layers where it has them."""
    layers = [layer for layer in project.mapLayers().values() if isinstance(layer, QgsVectorLayer)]

    def found(entry: Json) -> Json:
        path = layer_path(entry["path"], survey, stored.get("scheme_folder"))
        entry = {**entry, "path": str(path)}
        for layer in layers:
            own = file_entry(layer)
            if path == copy_path(survey, layer.id()) or (
                own and {**own, "path": os.path.normpath(own["path"])} == entry
            ):
                return {"path": layer.id()}
        return entry

    return with_layers(stored["scheme"], found)


def copy_path(survey: Path, name: str) -> Path:
    """Where a layer that is no plain file is kept, so that the survey can be ranked again."""
    return survey.with_name(f"{survey.stem} layers") / (re.sub(r"\W+", "_", name) + ".gpkg")


def is_used(part: Json) -> bool:
    return bool(part["layers"] or part.get("of_ramp"))


@contextmanager
def malformed(path: Path) -> Iterator[None]:
    """Turns a stumble over the file's shape into a sentence."""
    try:
        yield
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(
            tr("{file} is not a file of priority rules ({reason}). Choose another.").format(
                file=path.name, reason=error
            )
        ) from None


def write(scheme: Json, path: str) -> None:
    file = QSaveFile(path)
    if file.open(QIODevice.OpenModeFlag.WriteOnly):
        file.write(json.dumps(scheme, indent=2, ensure_ascii=False).encode() + b"\n")
        if file.commit():
            return
    raise InputError(
        tr("{file} could not be written: {reason}").format(file=path, reason=file.errorString())
    )


def with_layers(scheme: Json, change: Callable[[Json], Json]) -> Json:
    """A copy in which each layer's entry has been changed."""
    scheme = copy.deepcopy(scheme)
    for part in _parts(scheme):
        part["layers"] = [change(entry) for entry in part.get("layers", [])]
    access = scheme.get("access") or {}
    for key in access.keys() & _TRIP_LAYERS:
        access[key] = [change(entry) for entry in access[key]]
    return scheme


def check_layers(scheme: Json, project: QgsProject) -> None:
    """Raise InputError unless there is something to rank by, and all of it is at hand."""
    if not any(map(is_used, scheme["factors"])):
        raise InputError(tr("There is nothing to rank by. Under Rules, give a factor a layer."))
    access = scheme.get("access") or {}
    trips = [{"name": tr("Trips"), "layers": access.get(key, [])} for key in _TRIP_LAYERS]
    for part in [*_parts(scheme), *trips]:
        paths = (entry["path"] for entry in part["layers"])
        if not all(project.mapLayer(path) or Path(path).exists() for path in paths):
            raise InputError(
                tr("A layer of '{name}' is gone. Under Rules, untick it or choose another.").format(
                    name=part.get("name") or tr("Areas")
                )
            )


def _parts(scheme: Json) -> list[Json]:
    parts = [
        *scheme["factors"],
        *scheme.get("overrides", []),
        scheme.get("districts"),
        scheme.get("equity"),
    ]
    return [part for part in parts if part]


def portable(scheme: Json, project: QgsProject) -> Json:
    """Name project layers by their files, where those hold just what QGIS shows."""

    def by_file(entry: Json) -> Json:
        layer = project.mapLayer(entry["path"])
        return (layer and file_entry(layer)) or entry

    return with_layers(scheme, by_file)


def file_entry(layer: QgsVectorLayer) -> Json | None:
    if layer.providerType() != "ogr":
        return None
    provider = layer.dataProvider()
    source = QgsProviderRegistry.instance().decodeUri("ogr", layer.source())
    differs = layer.crs() != provider.crs() or layer.fields().count() != provider.fields().count()
    if differs or source.get("layerId") or source.get("vsiPrefix"):
        return None
    entry = {"path": source["path"], "layer": source["layerName"], "where": layer.subsetString()}
    return {key: value for key, value in entry.items() if value}

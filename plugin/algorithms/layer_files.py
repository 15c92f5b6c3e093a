"""Hands QGIS's layers, wherever they come from, to an engine that reads only files."""

from __future__ import annotations

import re
from collections.abc import Iterable
from pathlib import Path

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsFeature,
    QgsFeatureRequest,
    QgsFields,
    QgsProcessingException,
    QgsProcessingFeatureSource,
    QgsProcessingUtils,
    QgsVectorFileWriter,
    QgsWkbTypes,
)

from ..engine.process import CancelledError
from ..strings import tr
from .base import Call


def copy_of(source: QgsProcessingFeatureSource, call: Call, allow_empty: bool = False) -> str:
    """The features as QGIS shows them: filtered, selected, edited, in the CRS that it was told."""
    name = source.sourceName()
    if not source.sourceCrs().isValid():
        raise QgsProcessingException(
            tr(
                "The layer '{name}' has no coordinate reference system. "
                "Right-click it and choose Layer CRS > Set Layer CRS."
            ).format(name=name)
        )
    # The engine repairs invalid shapes, and counts those that it cannot use.
    unchecked = QgsProcessingFeatureSource.Flag.FlagSkipGeometryValidityChecks
    if not allow_empty and next(source.getFeatures(QgsFeatureRequest(), unchecked), None) is None:
        raise QgsProcessingException(
            tr(
                "The layer '{name}' has no features to use. Check its selection and its filter."
            ).format(name=name)
        )
    features = source.getFeatures(QgsFeatureRequest(), unchecked)
    return write_features(name, features, source.fields(), source.sourceCrs(), call)


def write_features(
    name: str,
    features: Iterable[QgsFeature],
    fields: QgsFields,
    crs: QgsCoordinateReferenceSystem,
    call: Call,
) -> str:
    """A temporary GeoPackage, named after the layer so that the engine's messages are too."""
    path = QgsProcessingUtils.generateTempFilename(re.sub(r"\W+", "_", name)[:60] + ".gpkg")
    settings = QgsVectorFileWriter.SaveVectorOptions()
    settings.driverName = "GPKG"
    settings.layerName = "features"
    # A field of the user's called fid need not be a unique number.
    settings.layerOptions = ["FID=rampgap_fid", "GEOMETRY_NAME=rampgap_geom", "SPATIAL_INDEX=NO"]
    writer = QgsVectorFileWriter.create(
        path, fields, QgsWkbTypes.Type.Unknown, crs, call.context.transformContext(), settings
    )
    for feature in features:
        if call.feedback.isCanceled():
            raise CancelledError
        if writer.hasError() or not writer.addFeature(feature):
            raise QgsProcessingException(
                tr("The layer '{name}' could not be copied to {folder}: {reason}").format(
                    name=name, folder=Path(path).parent, reason=writer.errorMessage()
                )
            )
    del writer  # That closes the file.
    return path

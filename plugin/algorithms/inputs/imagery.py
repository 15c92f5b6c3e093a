"""Where a scan looks, and in what imagery."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from qgis.core import (
    QgsFeature,
    QgsFields,
    QgsGeometry,
    QgsProcessing,
    QgsProcessingException,
    QgsProcessingParameterBoolean,
    QgsProcessingParameterDateTime,
    QgsProcessingParameterEnum,
    QgsProcessingParameterExtent,
    QgsProcessingParameterFeatureSource,
    QgsProcessingParameterFile,
    QgsProcessingParameterNumber,
    QgsProcessingParameters,
    QgsProcessingParameterString,
)
from qgis.PyQt.QtCore import Qt

from ...engine import mapillary
from ...strings import tr
from ..base import Call, EngineStep, options
from ..layer_files import copy_of, write_features
from .streets import add_street_choices, street_choices

SOURCES = ("panoramax", "mapillary", "folder")
_SERVICES, _OWN_PHOTOS = SOURCES[:2], SOURCES[2:]
_OTHER_FLAGS = {"OVERPASS": "overpass_url", "POSE_FIELDS": "pose_field"}
DECIMAL = QgsProcessingParameterNumber.Type.Double


def source_labels() -> list[str]:
    return [tr("Panoramax (open, no account)"), tr("Mapillary (free token)"), tr("My own photos")]


class ImageryStep(EngineStep):
    """The parameters that a scan and its estimate share."""

    def define(self) -> None:
        self._options: dict[str, Sequence[str]] = {}
        any_shape = [QgsProcessing.SourceType.TypeVectorAnyGeometry]
        self.add(
            QgsProcessingParameterFeatureSource(
                "PLACES", tr("Streets, intersections or an area"), any_shape, optional=True
            ),
            tr(
                "Street centerlines, intersection points or polygons, in any CRS. An area's "
                "streets come from OpenStreetMap. With your own photos it may be left empty."
            ),
        )
        self.add(
            QgsProcessingParameterExtent("EXTENT", tr("Or a rectangle"), optional=True),
            tr("Used in place of a layer, with the streets of OpenStreetMap."),
        )
        add_street_choices(self)
        self.add(QgsProcessingParameterEnum("SOURCE", tr("Imagery"), source_labels(), False, 0))
        self.add_option(
            QgsProcessingParameterFile(
                "IMAGES", tr("Folder of my photos"), QgsProcessingParameterFile.Behavior.Folder
            ),
            tr("Geotagged JPEGs, 360-degree or flat, also in folders within it."),
            _OWN_PHOTOS,
            advanced=False,
        )
        self.add_option(
            QgsProcessingParameterDateTime(
                "SINCE", tr("Pictures from"), QgsProcessingParameterDateTime.Type.Date
            )
        )
        self.add_option(
            QgsProcessingParameterDateTime(
                "UNTIL", tr("Pictures until"), QgsProcessingParameterDateTime.Type.Date
            )
        )
        self.add_option(
            QgsProcessingParameterString("URL", tr("Server address")),
            tr("Another server than the public one. A Mapillary token is sent to it."),
            _SERVICES,
        )
        self.add_option(
            QgsProcessingParameterString("OVERPASS", tr("Overpass address")),
            tr("Another server to ask for an area's streets."),
        )
        self.add_option(
            QgsProcessingParameterFile("POSES", tr("Table of camera positions")),
            tr(
                "For photos that carry no position: a table or point layer with one row a photo, "
                "or a GPX track."
            ),
            _OWN_PHOTOS,
        )
        self.add_option(
            QgsProcessingParameterString("POSE_CRS", tr("Pose CRS, of that table")),
            tr("Such as EPSG:2926, if its positions are not longitude and latitude."),
            _OWN_PHOTOS,
        )
        self.add_option(
            QgsProcessingParameterString("POSE_FIELDS", tr("Pose fields, its columns")),
            tr("Only those that are not recognized, such as: image=Filename; heading=Yaw"),
            _OWN_PHOTOS,
        )
        self.add_option(
            QgsProcessingParameterNumber("CLOCK_OFFSET", tr("Clock offset (hours)"), DECIMAL),
            tr("For a GPX track: how far the camera's clock is ahead of UTC, such as -7."),
            _OWN_PHOTOS,
        )
        self.add_option(
            QgsProcessingParameterNumber(
                "HEADING_OFFSET", tr("Camera's turn on its mount (degrees)"), DECIMAL
            ),
            tr("Clockwise from the direction of travel."),
            _OWN_PHOTOS,
        )
        self.add_option(
            QgsProcessingParameterBoolean(
                "TRACK_HEADINGS", tr("Take headings from the direction of travel"), False
            ),
            tr(
                "For photos whose recorded headings are wrong. A survey remembers it; "
                "to undo that, untick it and enter a turn, such as 0."
            ),
            _OWN_PHOTOS,
        )

    def add_option(
        self, option: Any, text: str = "", sources: Sequence[str] = SOURCES, advanced: bool = True
    ) -> None:
        """An optional parameter that goes, for those sources, to the engine's flag of its name."""
        option.setFlags(option.flags() | option.Flag.FlagOptional)
        self.add(option, text, advanced)
        self._options[option.name()] = sources

    def before(self, call: Call) -> None:
        super().before(call)
        self.source = SOURCES[self.chosen(call, "SOURCE")]
        if self.source == "folder" and not self.text(call, "IMAGES"):
            raise QgsProcessingException(tr("Choose the folder that holds your photos."))
        if self.source != "folder" and not (call.given("PLACES") or call.given("EXTENT")):
            raise QgsProcessingException(tr("Choose a layer or a rectangle: where to look."))
        if call.given("PLACES") and call.given("EXTENT"):
            raise QgsProcessingException(tr("Choose either a layer or a rectangle, not both."))
        if self.source == "mapillary":
            self.engine = mapillary.with_token(self.engine)

    def arguments(self, call: Call) -> list[str]:
        flags = options(source=self.source)
        for name, sources in self._options.items():
            for value in self._values(call, name) if self.source in sources else []:
                flags += options(**{_OTHER_FLAGS.get(name, name.lower()): value})
        # An unticked box cannot tell "no" from "as the survey has it".
        if self.source == "folder" and call.given("HEADING_OFFSET"):
            flags += options(no_track_headings=not self.flag(call, "TRACK_HEADINGS"))
        return ["scan", *self._places(call), *street_choices(self, call), *flags]

    def _values(self, call: Call, name: str) -> list[Any]:
        parameter = self.parameterDefinition(name)
        if isinstance(parameter, QgsProcessingParameterDateTime):
            day = QgsProcessingParameters.parameterAsDate(parameter, call.parameters, call.context)
            return [day.toString(Qt.DateFormat.ISODate)]
        if name == "POSE_FIELDS":
            return [pair.strip() for pair in self.text(call, name).split(";")]
        read = {
            QgsProcessingParameterFile: self.path,
            QgsProcessingParameterBoolean: self.flag,
        }.get(type(parameter), self.text)
        return [read(call, name)]

    def _places(self, call: Call) -> list[str]:
        if call.given("PLACES"):
            return [copy_of(self.features(call, "PLACES"), call)]
        if not call.given("EXTENT"):
            return []
        crs = self.parameterAsExtentCrs(call.parameters, "EXTENT", call.context)
        if not crs.isValid():
            raise QgsProcessingException(tr("The rectangle has no coordinate reference system."))
        area = QgsFeature()
        box = self.parameterAsExtent(call.parameters, "EXTENT", call.context)
        area.setGeometry(QgsGeometry.fromRect(box))
        return [write_features("rectangle", [area], QgsFields(), crs, call)]

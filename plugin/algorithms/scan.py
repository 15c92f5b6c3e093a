"""The main job, and its estimate."""

from __future__ import annotations

from pathlib import Path

from qgis.core import (
    QgsProcessingException,
    QgsProcessingOutputVectorLayer,
    QgsProcessingParameterBoolean,
    QgsProcessingParameterEnum,
    QgsProcessingParameterFile,
    QgsProcessingParameterFileDestination,
    QgsProcessingParameterNumber,
    QgsProcessingParameterString,
    QgsProcessingUtils,
)

from ...results import Estimate, Summary, record
from ..strings import tr
from .base import Call, Values, options, survey_filter
from .inputs.imagery import DECIMAL, ImageryStep

STARTER = "default"
"""The engine's name for the model that it ships with."""
_TILTS = ["auto", "always", "never"]


class EstimateAlgorithm(ImageryStep):
    def name(self) -> str:
        return "estimate"

    def displayName(self) -> str:
        return tr("Estimate a scan")

    def shortHelpString(self) -> str:
        return tr(
            "Tells how many corners have imagery, how old it is, and how much a scan would "
            "download and how long it would take. From a service it downloads three pictures, to "
            "measure their size and the connection. It writes no survey."
        )

    def define(self) -> None:
        super().define()
        self.add_figure("COVERAGE", tr("Share of corners with imagery"))
        self.add_figure("MINUTES", tr("Minutes"))

    def work(self, call: Call) -> Values:
        result = self.command(call, [*self.arguments(call), "--estimate"])
        expected = record(Estimate, result)
        return {
            "SUMMARY": result["message"],
            "COVERAGE": expected.coverage,
            "MINUTES": expected.minutes,
        }


class ScanAlgorithm(ImageryStep):
    resumes = True

    def name(self) -> str:
        return "scan"

    def displayName(self) -> str:
        return tr("Find missing curb ramps")

    def shortHelpString(self) -> str:
        return tr(
            "Reads street pictures at each intersection, and marks the crossings where a curb "
            "ramp should be and is not. The survey file holds the findings, their clusters, each "
            "corner's status and the pictures.\n"
            "Run it again on the same file to go on after Cancel or to add newer imagery: only "
            "new work is done, and your verdicts are kept.\n"
            "This is screening. Review the findings before you rely on them."
        )

    def define(self) -> None:
        super().define()
        self.add_option(
            QgsProcessingParameterString("CLUSTER_DISTANCE", tr("Cluster distance")),
            tr("Findings this near form a cluster, such as 100 m or 300 ft, whatever the CRS."),
            advanced=False,
        )
        self.add_option(
            QgsProcessingParameterNumber(
                "THRESHOLD", tr("Lowest score to report"), DECIMAL, minValue=0, maxValue=1
            ),
            tr("A lower one misses fewer ramps and gives more false alarms."),
        )
        self.add_option(
            QgsProcessingParameterString("CAMERA_HEIGHT", tr("Camera height")),
            tr("Such as 2.4 m or 8 ft. Left empty, it is estimated from the pictures."),
        )
        self.add_option(
            QgsProcessingParameterEnum(
                "TILT", tr("Correct for the camera's tilt"), _TILTS, usesStaticStrings=True
            ),
            tr("With auto, it is corrected where the views then agree better."),
        )
        self.add_option(
            QgsProcessingParameterFile("MODEL", tr("Model")),
            tr("A file made by Train on my city. Left empty, a survey goes on with its own."),
        )
        self.add(
            QgsProcessingParameterBoolean(
                "STARTER", tr("If no model is chosen, use the starter model"), False
            ),
            tr("Also for a survey that was scanned with another, whose pictures are read anew."),
            advanced=True,
        )
        self.add_option(
            QgsProcessingParameterString("DETECTOR", tr("Another ramp detector")),
            tr("rampnet, or the path of its file. It needs the package timm in the engine."),
        )
        self.add_option(
            QgsProcessingParameterString("DEVICE", tr("Device")),
            tr("cpu, cuda or mps. Left empty, the best there is."),
        )
        self.add_option(
            QgsProcessingParameterBoolean("REFRESH", tr("Look for newer pictures"), False),
            tr("Ask the source again, also where an earlier run has."),
        )
        survey = QgsProcessingParameterFileDestination("OUTPUT", tr("Survey"), survey_filter())
        survey.setMetadata({"widget_wrapper": {"dontconfirmoverwrite": True}})
        self.add(survey, tr("An existing survey is continued, never replaced."))
        self.add_load_option()
        self.addOutput(QgsProcessingOutputVectorLayer("MISSING_RAMPS", tr("Missing ramps")))
        self.addOutput(QgsProcessingOutputVectorLayer("CLUSTERS", tr("Clusters")))
        self.add_figure("FAILED", tr("Failed searches and downloads"))

    def work(self, call: Call) -> Values:
        survey = self.output(call)
        if Path(survey).is_relative_to(QgsProcessingUtils.tempFolder()):
            call.feedback.pushWarning(
                tr("QGIS deletes this temporary survey when it closes. To keep one, name a file.")
            )
        starter = self.flag(call, "STARTER") and not call.given("MODEL")
        chosen = options(out=survey, model=STARTER if starter else None)
        result = self.command(call, [*self.arguments(call), *chosen])
        summary = record(Summary, result)
        if summary.failed and not summary.panoramas:
            raise QgsProcessingException(
                tr("No picture could be fetched. Check the connection and the proxy; run again.")
            )
        self.load_later(call, survey)
        return {
            "SUMMARY": result["message"],
            "OUTPUT": survey,
            "MISSING_RAMPS": f"{survey}|layername=missing_ramps",
            "CLUSTERS": f"{survey}|layername=clusters",
            "FAILED": summary.failed,
        }

"""A survey beside an earlier one, or beside the city's own inventory."""

from __future__ import annotations

from qgis.core import QgsProcessingOutputNumber

from ..strings import tr
from .base import Call, EngineStep, Values
from .export import FORMAT_FILTER


class CompareSurveys(EngineStep):
    def name(self) -> str:
        return "comparesurveys"

    def displayName(self) -> str:
        return tr("Compare two surveys")

    def shortHelpString(self) -> str:
        return tr(
            "For the yearly progress report: lists the ramps built since an earlier survey, "
            "those still missing, those newly found, and places that were not seen again."
        )

    def define(self) -> None:
        self.add_survey("EARLIER", tr("Earlier survey"))
        self.add_survey("SURVEY", tr("Later survey"))
        self.add_output(FORMAT_FILTER)
        self.addOutput(QgsProcessingOutputNumber("BUILT", tr("Ramps built")))

    def work(self, call: Call) -> Values:
        surveys = [self.path(call, "EARLIER"), self.path(call, "SURVEY")]
        result = self.command(call, ["compare", *surveys, *self.destination(call)])
        return {"SUMMARY": result["message"], "OUTPUT": result["out"], "BUILT": result["built"]}

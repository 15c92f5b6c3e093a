"""The program through the years: scenarios, adoption, pins, the work done, and the documents."""

from __future__ import annotations

import re
from pathlib import Path

from qgis.core import (
    QgsProcessingException,
    QgsProcessingOutputVariant,
    QgsProcessingParameterDateTime,
    QgsProcessingParameterEnum,
    QgsProcessingParameterNumber,
    QgsProcessingParameters,
    QgsProcessingUtils,
    QgsProject,
)
from qgis.PyQt.QtCore import Qt

from ...vocabulary import STAGES
from .. import settings
from ..maps.layers import survey_layers
from ..maps.words import stage_names
from ..strings import tr
from .base import Call, EngineStep, Values, options

_WORD_FILTER = "Word (*.docx)"


def selected_work(survey: str, project: QgsProject | None, *roles: str) -> list[str]:
    """The ids that are selected in the first of these layers that has a selection."""
    layers = survey_layers(survey, project) if project is not None else {}
    for role in roles:
        if role in layers and layers[role].selectedFeatureCount():
            return [feature["id"] for feature in layers[role].selectedFeatures()]
    return []


class _PlanStep(EngineStep):
    def add_date(self) -> None:
        kind = QgsProcessingParameterDateTime.Type.Date
        self.add(
            QgsProcessingParameterDateTime("DATE", tr("Date"), kind, optional=True),
            tr("Today, if not given."),
        )

    def date(self, call: Call) -> str:
        parameter = self.parameterDefinition("DATE")
        day = QgsProcessingParameters.parameterAsDate(parameter, call.parameters, call.context)
        if call.given("DATE") and not day.isValid() and self.text(call, "DATE"):
            raise QgsProcessingException(tr("That is no date. Write it like 2027-06-30."))
        return day.toString(Qt.DateFormat.ISODate)

    def before(self, call: Call) -> None:
        super().before(call)
        self.who = settings.recall("reviewer")

    def change(self, call: Call, command: str, given: list[str], *names: str) -> Values:
        survey = self.path(call, "SURVEY")
        result = self.command(call, [command, *given, "--", survey, *names])
        self.load_later(call, survey)
        return {"SUMMARY": result["message"], "OUTPUT": survey}


class ShowScenario(_PlanStep):
    def name(self) -> str:
        return "showscenario"

    def displayName(self) -> str:
        return tr("Show or delete a scenario")

    def shortHelpString(self) -> str:
        return tr(
            "Each ranking is kept in the survey as a scenario. This puts one back on the map with "
            "its rules and budget, or deletes it. Without a name, it lists them."
        )

    def define(self) -> None:
        self.add_survey_input()
        self.add_text("SCENARIO", tr("Scenario"))
        self.add_flag("DELETE", tr("Delete it instead"))
        self.add_same_survey()
        self.addOutput(QgsProcessingOutputVariant("SCENARIOS", tr("The scenarios")))

    def work(self, call: Call) -> Values:
        act = "delete" if self.flag(call, "DELETE") else "show"
        survey, name = self.path(call, "SURVEY"), self.text(call, "SCENARIO")
        result = self.command(call, ["scenarios", survey, *options(**{act: name})])
        self.load_later(call, survey)
        return {"SUMMARY": result["message"], "OUTPUT": survey, "SCENARIOS": result["scenarios"]}


class CompareScenarios(_PlanStep):
    def name(self) -> str:
        return "comparescenarios"

    def displayName(self) -> str:
        return tr("Compare two scenarios")

    def shortHelpString(self) -> str:
        return tr(
            "Writes a Word file that sets two scenarios side by side: what moved, and the money "
            "by year, district, tier and equity area."
        )

    def define(self) -> None:
        self.add_survey_input()
        self.add_text("FIRST", tr("One scenario"), needed=True)
        self.add_text("SECOND", tr("The other"), needed=True)
        self.add_output(_WORD_FILTER)

    def work(self, call: Call) -> Values:
        pair = "--compare", self.text(call, "FIRST"), self.text(call, "SECOND")
        arguments = ["scenarios", self.path(call, "SURVEY"), *pair, *self.destination(call)]
        out = self.command(call, arguments)["out"]
        return {"SUMMARY": tr("Wrote {file}.").format(file=out), "OUTPUT": out}


class Adopt(_PlanStep):
    def name(self) -> str:
        return "adopt"

    def displayName(self) -> str:
        return tr("Adopt the plan")

    def shortHelpString(self) -> str:
        return tr(
            "Freezes a scenario's work packages and years. Later rankings place only new work "
            "and money that is not yet spent, and list what they would change."
        )

    def define(self) -> None:
        self.add_survey_input()
        self.add_text("SCENARIO", tr("Scenario"), tr("The one on the map, if not given."))
        self.add_date()
        self.add_text("NOTE", tr("Resolution"))
        self.add_flag("WITHDRAW", tr("Withdraw the adoption"))
        self.add_same_survey()

    def work(self, call: Call) -> Values:
        given = options(
            scenario=self.text(call, "SCENARIO"),
            date=self.date(call),
            note=self.text(call, "NOTE"),
            withdraw=self.flag(call, "WITHDRAW"),
            who=self.who,
        )
        return self.change(call, "adopt", given)


class Pin(_PlanStep):
    def name(self) -> str:
        return "pin"

    def displayName(self) -> str:
        return tr("Pin a work package to a year")

    def shortHelpString(self) -> str:
        return tr(
            "Moves what is unbuilt of a work package to a year, and holds it there under any "
            "rules. Without a year, it lets the package go again."
        )

    def define(self) -> None:
        self.add_survey_input()
        self.add_text("PACKAGE", tr("Work package"), needed=True)
        self.add(QgsProcessingParameterNumber("YEAR", tr("Year"), optional=True))
        self.add_same_survey()

    def work(self, call: Call) -> Values:
        package, year = self.text(call, "PACKAGE"), self.text(call, "YEAR")
        if not package:
            raise QgsProcessingException(tr("Name the work package, such as P3."))
        names = filter(None, [package, year])
        return self.change(call, "pin", options(release=not year, who=self.who), *names)


class RecordWork(_PlanStep):
    def name(self) -> str:
        return "recordwork"

    def displayName(self) -> str:
        return tr("Record work")

    def shortHelpString(self) -> str:
        return tr(
            "Records that ramps or whole packages are proposed, planned, contracted or built. "
            "One Undo in the review takes it back. For a table or a field package, use Merge."
        )

    def define(self) -> None:
        self.add_survey_input()
        self.add_text(
            "NAMES",
            tr("Work packages or ramps"),
            tr("Their ids, with commas between. If not given, those selected on the map."),
        )
        self.add(QgsProcessingParameterEnum("STAGE", tr("Stage"), list(stage_names().values())))
        self.add_date()
        self.add_text("CONTRACT", tr("Contract"))
        money = QgsProcessingParameterNumber.Type.Double
        self.add(
            QgsProcessingParameterNumber("COST", tr("Actual cost"), money, optional=True),
            tr("Of all this work together."),
        )
        self.add_text("NOTE", tr("Note"))
        self.add_same_survey()

    def before(self, call: Call) -> None:
        super().before(call)
        typed = [name for name in re.split("[,\n]", self.text(call, "NAMES")) if name.strip()]
        survey, project = self.path(call, "SURVEY"), call.context.project()
        self._names = typed or selected_work(survey, project, "missing_ramps", "packages")
        if not self._names:
            raise QgsProcessingException(tr("Name the work, or select it on the map first."))

    def work(self, call: Call) -> Values:
        # A large selection would not fit on a command line of Windows.
        names = Path(QgsProcessingUtils.generateTempFilename("names.txt"))
        names.write_text("\n".join(self._names), encoding="utf-8")
        given = options(
            names_from=names,
            date=self.date(call),
            who=self.who,
            **{name.lower(): self.text(call, name) for name in ("CONTRACT", "COST", "NOTE")},
        )
        stage = STAGES[self.chosen(call, "STAGE")]
        return self.change(call, "stage", given, stage)


class Report(_PlanStep):
    def name(self) -> str:
        return "report"

    def displayName(self) -> str:
        return tr("Write the transition plan")

    def shortHelpString(self) -> str:
        return tr(
            "Writes the plan as an accessible Word file: summary, method, map, schedule, packages, "
            "every barrier, and pages to fill in. With a year, it writes that year's progress "
            "report instead."
        )

    def define(self) -> None:
        self.add_survey_input()
        kept = tr("The survey remembers it.")
        self.add_text("CITY", tr("City or agency"), kept)
        self.add_text("OFFICIAL", tr("Responsible official"), kept)
        self.add(QgsProcessingParameterNumber("PROGRESS", tr("Year to report on"), optional=True))
        self.add_output(_WORD_FILTER)

    def work(self, call: Call) -> Values:
        given = {name.lower(): self.text(call, name) for name in ("CITY", "OFFICIAL", "PROGRESS")}
        arguments = ["report", self.path(call, "SURVEY"), *options(**given)]
        out = self.command(call, [*arguments, *self.destination(call)])["out"]
        return {"SUMMARY": tr("Wrote {file}.").format(file=out), "OUTPUT": out}

"""Jobs for later: each opens its Processing dialog, with the survey filled in."""

from __future__ import annotations

from collections.abc import Callable

from qgis.PyQt.QtCore import pyqtSignal

from ..algorithms.base import Values
from ..strings import tr
from .runner import Runner
from .widgets import Section, button


class FurtherSection(Section):
    trained = pyqtSignal(str)
    """The file of a model that proved better than the one in use."""

    def __init__(self, runner: Runner, survey: Callable[[], str]) -> None:
        super().__init__(tr("Go further"))
        self._runner, self._survey = runner, survey
        self.form.addRow(
            button(tr("Compare with an earlier survey…"), lambda: self._open("comparesurveys"))
        )

    def _open(self, step: str) -> Values:
        from qgis import processing

        results = processing.execAlgorithmDialog(f"rampgap:{step}", {"SURVEY": self._survey()})
        if results:
            self._runner.tell(results["SUMMARY"])
        return results or {}

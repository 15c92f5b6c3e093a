"""The panel's way out to the field."""

from __future__ import annotations

from collections.abc import Callable
from itertools import count
from pathlib import Path

from qgis.PyQt.QtWidgets import QComboBox, QFileDialog

from .. import settings
from ..maps.source import open_layer, plain
from ..strings import tr
from ..widgets import Section, button, narrow, row, usual_folder
from .runner import Runner


class _Visits(QComboBox):
    """What a crew can be sent to. The list is read as it opens, so it is never out of date."""

    def __init__(self, survey: Callable[[], str]) -> None:
        super().__init__()
        self._survey = survey
        self.addItem(tr("Corners not seen"), {"UNSEEN": True})
        self.addItem(tr("All ramps to build"), {})

    def showPopup(self) -> None:
        self.refill()
        super().showPopup()

    def refill(self) -> None:
        chosen = self.currentText()
        while self.count() > 2:
            self.removeItem(2)
        packages = list(open_layer(self._survey(), "packages", "").getFeatures())
        for year in sorted({plain(package["year"]) for package in packages} - {None}):
            self.addItem(tr("Year {year}").format(year=year), {"YEAR": year})
        for name in sorted(package["id"] for package in packages):
            self.addItem(tr("Package {name}").format(name=name), {"PACKAGE": name})
        self.setCurrentText(chosen)


class FieldSection(Section):
    def __init__(self, runner: Runner, survey: Callable[[], str]) -> None:
        super().__init__(tr("In the field"))
        self._runner, self._survey = runner, survey
        self.what = narrow(_Visits(survey))
        tip = tr("A folder for QField or Mergin Maps, with a form and a picture of each place.")
        self.form.addRow(row(self.what, button(tr("Field package…"), self._ask, tip)))

    def write(self, parent: Path) -> None:
        """Into a new folder in `parent`, named for what it holds."""
        name = f"{Path(self._survey()).stem} {self.what.currentText().lower()}"
        folders = (parent / (name if n == 1 else f"{name} {n}") for n in count(1))
        out = next(folder for folder in folders if not folder.exists())
        chosen = {"SURVEY": self._survey(), "OUTPUT": str(out), **self.what.currentData()}
        self._runner.start("field", chosen, lambda results: self._runner.link(str(out)))

    def _ask(self) -> None:
        title = tr("Where to put the field package")
        parent = QFileDialog.getExistingDirectory(self, title, str(usual_folder()))
        if parent:
            settings.remember("folder", parent)
            self.write(Path(parent))

"""Puts the steps on tabs, and knows which survey is open."""

from __future__ import annotations

from pathlib import Path

from qgis.core import QgsProject
from qgis.gui import QgisInterface, QgsDockWidget, QgsScrollArea
from qgis.PyQt.QtCore import QTimer
from qgis.PyQt.QtWidgets import (
    QApplication,
    QFrame,
    QLabel,
    QMenu,
    QTabWidget,
    QToolButton,
    QWidget,
)

from .. import settings
from ..algorithms.base import Values
from ..engine.launcher import engine_home
from ..maps.layers import add_survey, extent_of, survey_layers, zoom_to_survey
from ..maps.reader import close_reader
from ..maps.sample import add_school
from ..maps.source import stored_settings, utm_at
from ..strings import tr
from ..widgets import ask_for_survey, button, column, row
from .access import AccessSection
from .comparing import CompareSection
from .exporting import ExportSection
from .field import FieldSection
from .inputs.audit import AuditDialog
from .memory import Memory
from .overview import Overview
from .plan.deciding import DecideSection
from .plan.prioritizing import PrioritizeSection
from .reviewing import ReviewSection
from .runner import Runner
from .scanning import ImagerySection, RunSection, WhereSection
from .setup import SetUpSection
from .training import TrainSection

_WIDTH = 340


class Dock(QgsDockWidget):
    def __init__(self, iface: QgisInterface) -> None:
        super().__init__("RampGap")
        self.setObjectName("rampgapDock")
        self._iface, self._canvas = iface, iface.mapCanvas()
        # Unless Python holds the window, it collects the dialogs on it, and their buttons go dead.
        self._main_window = iface.mainWindow()
        self._project = QgsProject.instance()
        self._memory = Memory(self._project)
        self._survey = ""
        self.runner = runner = Runner(self._project)
        self.set_up = SetUpSection(runner)
        self.where = WhereSection(self._canvas, runner, self._memory)
        self.imagery = ImagerySection(runner, self._memory)
        self.run = RunSection(runner, self._inputs, self._memory)
        self.review = ReviewSection(iface, runner, self.survey)
        self.field = FieldSection(runner, self.survey)
        self.access = AccessSection(self._canvas, runner, self.survey)
        self.prioritise = PrioritizeSection(self._project, runner, self.survey)
        self.decide = DecideSection(self._project, runner, self.survey)
        self.export = ExportSection(iface, runner, self.survey)
        self.compare = CompareSection(runner, self.survey, self._memory)
        self.train = TrainSection(runner, self.survey, self.run.model, self._memory)
        self._sample = button(tr("Try the sample town"), self._try_sample)
        tip = tr("Plan from the city's own audit or inventory, with no pictures.")
        self._audit = button(tr("Start from an audit…"), self._ask_for_audit, tip)
        self.overview = Overview(self._opener(), self._menu())
        self._lay_out()

        runner.busy.connect(self._hold)
        self.review.changed.connect(self.overview.refresh)
        self.overview.counted.connect(self.review.offer)
        self.set_up.checked.connect(self._show_steps)
        self.set_up.starting.connect(self._close_engines)
        self.run.scanned.connect(self.open_survey)
        self.run.scanned.connect(lambda path: self.review.reload())
        self._project.readProject.connect(self._restore)
        self._project.aboutToBeCleared.connect(self.shut)
        self._project.cleared.connect(self._restore)
        self._project.writeProject.connect(self._keep_survey)
        self._restore()
        self.set_up.check()

    def survey(self) -> str:
        return self._survey

    def open_survey(self, path: str) -> None:
        with self.runner.reporting():
            was_empty = not self._project.count()
            add_survey(path, self._project)
            if was_empty:
                self._choose_crs(path)
            if path != self._survey:
                zoom_to_survey(path, self._canvas)
                self._show_survey(path)
            settings.keep_in_project(self._project, "survey", self._project.writePath(path))
            self.reveal(self.review)

    def resume_survey(self, path: str) -> None:
        """Open it, and make the next scan continue it. The engine recalls its other settings."""
        self.open_survey(path)
        sources = stored_settings(path).get("sources") if path == self._survey else None
        if sources:
            self.run.resume(path)
            self.imagery.resume(list(sources.values())[-1])

    def shut(self) -> None:
        """End all child processes."""
        self.runner.stop()
        self._close_engines()

    def reveal(self, part: QWidget) -> None:
        """Turn to the tab that holds it."""
        for number in range(self.tabs.count()):
            if self.tabs.widget(number).isAncestorOf(part):
                self.tabs.setCurrentIndex(number)

    def _pages(self) -> dict[str, list[QWidget]]:
        """Each tab's sections. A tab has room for twelve rows on a laptop's screen."""
        return {
            tr("Scan"): [self.where, self.imagery, self.run, row(self._sample, self._audit)],
            tr("Review"): [self.review, self.field],
            tr("Plan"): [self.prioritise, self.decide, self.access],
            tr("Share"): [self.export, self.compare],
            tr("Train"): [self.train],
        }

    def _lay_out(self) -> None:
        self.tabs = QTabWidget()
        self.tabs.setDocumentMode(True)
        self.tabs.setUsesScrollButtons(False)
        pages = self._pages()
        for title, sections in pages.items():
            self.tabs.addTab(_page(sections), title)
        _, *middle, _ = pages.values()
        self._need_survey = [section for sections in middle for section in sections]
        self._set_up_tab = self.tabs.addTab(_page([self.set_up]), tr("Set up"))
        self.setWidget(column(self.overview, self.tabs, self.runner))
        fitting = QTimer(self, singleShot=True, timeout=self._fit_report)
        self.tabs.currentChanged.connect(lambda: fitting.start())
        text = self.runner.report.document().documentLayout()
        text.documentSizeChanged.connect(lambda: fitting.start())

    def _fit_report(self) -> None:
        """A long report gets the room that the tab does not need."""
        scroller = self.tabs.currentWidget()
        page = scroller.widget()
        needed = max(page.heightForWidth(page.width()), page.minimumSizeHint().height())
        self.runner.fit(self.runner.height() + scroller.height() - needed)

    def _opener(self) -> QToolButton:
        opener = QToolButton()
        opener.setText(tr("Open survey…"))
        opener.clicked.connect(self._choose_survey)
        return opener

    def _menu(self) -> QToolButton:
        self.menu = QMenu(self)
        self.menu.addAction(tr("Copy diagnostics"), self._diagnose)
        self.menu.addAction(tr("Set up again…"), self._offer_set_up)
        opener = QToolButton()
        opener.setText(tr("Help"))
        opener.setMenu(self.menu)
        opener.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        return opener

    def _choose_crs(self, path: str) -> None:
        """QGIS would take the survey's longitude and latitude, in which right angles look askew."""
        self._iface.layerTreeCanvasBridge().setCanvasLayers()  # Let it do so now, and not after us.
        extent = extent_of(survey_layers(path, self._project))
        if not extent.isNull():
            self._project.setCrs(utm_at(extent.center()))

    def _inputs(self) -> Values:
        return {**self.where.parameters(), **self.imagery.parameters()}

    def _show_steps(self, engine_is_fit: bool) -> None:
        for number in range(self.tabs.count()):
            self.tabs.setTabVisible(number, (number != self._set_up_tab) == engine_is_fit)
        self.reveal((self.review if self._survey else self.run) if engine_is_fit else self.set_up)
        self.overview.refresh()

    def _offer_set_up(self) -> None:
        self.tabs.setTabVisible(self._set_up_tab, True)
        self.reveal(self.set_up)

    def _hold(self, busy: bool) -> None:
        self.overview.setDisabled(busy)
        self.tabs.setDisabled(busy)
        if not busy:
            self.overview.refresh()

    def _close_engines(self) -> None:
        self.review.close_review()
        close_reader()

    def _show_survey(self, path: str) -> None:
        self._close_engines()
        self._survey = path
        self.overview.display(path)
        self.prioritise.restore()
        for section in self._need_survey:
            section.setEnabled(bool(path))

    def _restore(self) -> None:
        self.runner.report.hide()
        self._memory.restore()
        path = self._project.readPath(settings.project_text(self._project, "survey"))
        self._show_survey(path if Path(path).is_file() else "")

    def _keep_survey(self) -> None:
        """Relative to where the project is being saved, so that the two can move together."""
        if self._survey:
            settings.keep_in_project(self._project, "survey", self._project.writePath(self._survey))

    def _choose_survey(self) -> None:
        path = ask_for_survey(self, tr("Open survey"))
        if path:
            self.resume_survey(path)

    def _ask_for_audit(self) -> None:
        AuditDialog(self.runner, self._show_audit, self.window()).open()

    def _show_audit(self, path: str) -> None:
        self.open_survey(path)
        self.reveal(self.prioritise)

    def _try_sample(self) -> None:
        parameters = {"OUTPUT": str(engine_home().with_name("sample town")), "LOAD": False}
        self.runner.start("sampletown", parameters, self._show_sample)

    def _show_sample(self, made: Values) -> None:
        self.open_survey(made["SURVEY"])
        add_school(made["SCHOOL"], self._project)

    def _diagnose(self) -> None:
        def copy(results: Values) -> None:
            QApplication.clipboard().setText(results["SUMMARY"])
            self.runner.tell(tr("Copied to the clipboard:") + "\n" + results["SUMMARY"])

        self.runner.start("diagnostics", {}, copy)


def _page(sections: list[QWidget]) -> QgsScrollArea:
    """It scrolls only where the panel is given less than a laptop's height."""
    page = column(*sections)
    labels = [label for label in page.findChildren(QLabel) if label.buddy()]
    widest = max((label.sizeHint().width() for label in labels), default=0)
    for label in labels:  # So that the sections' fields line up.
        label.setMinimumWidth(widest)
    page.layout().setContentsMargins(6, 6, 6, 2)
    page.layout().setSpacing(8)
    page.layout().addStretch()
    scroller = QgsScrollArea()
    scroller.setWidgetResizable(True)
    scroller.setFrameShape(QFrame.Shape.NoFrame)
    scroller.setWidget(page)
    bar = scroller.verticalScrollBar().sizeHint().width()
    scroller.setMinimumWidth(max(_WIDTH, page.minimumSizeHint().width() + bar))
    return scroller

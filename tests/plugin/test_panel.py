"""The panel's frame: what fits a laptop, what stays in view, and the toolbox's groups."""

import json
import os

import pytest
from qgis.gui import QgsLayerTreeMapCanvasBridge
from qgis.PyQt.QtCore import QDate
from qgis.PyQt.QtWidgets import QMainWindow

from rampgap.plugin.dock.panel import Dock
from support.sample_survey import execute, prioritise, select

LAPTOP_DOCK = (380, 568)
"""What a screen of 1366 by 768 leaves between QGIS's two rows of tools and its status bar."""


class Desktop:
    """The little of QGIS's window that the panel uses."""

    def __init__(self, canvas, project):
        self.window, self.canvas = QMainWindow(), canvas
        # It must end with the canvas, or the next test's layers would be drawn on a deleted one.
        self.bridge = QgsLayerTreeMapCanvasBridge(project.layerTreeRoot(), canvas, parent=canvas)

    def mapCanvas(self):  # noqa: N802
        return self.canvas

    def mainWindow(self):  # noqa: N802
        return self.window

    def layerTreeCanvasBridge(self):  # noqa: N802
        return self.bridge


@pytest.fixture
def dock(provider, canvas, project):
    dock = Dock(Desktop(canvas, project))
    dock.setFixedSize(*LAPTOP_DOCK)
    dock.show()
    yield dock
    dock.shut()
    dock.deleteLater()


def test_every_tab_fits_a_laptop_under_the_summary(dock, survey, engine, wait_until, qgis_app):
    prioritise(engine, survey)
    dock.open_survey(str(survey))
    count = len(select(survey, "SELECT id FROM missing_ramps"))
    wait_until(lambda: f"Missing ramps: {count} " in dock.overview.figures.text())
    dock.imagery.source.setCurrentIndex(dock.imagery.source.findData("folder"))
    dock.runner.tell("A long report takes only the room that is left.\n" * 30)
    scrolling = []
    for number in range(dock.tabs.count()):
        dock.tabs.setCurrentIndex(number)
        # The notice of the first run is read before there is anything to report.
        dock.runner.report.setVisible(not dock.set_up.isVisible())
        for _ in range(6):
            qgis_app.processEvents()
        page = dock.tabs.currentWidget()
        assert dock.overview.figures.isVisible()
        if page.verticalScrollBar().maximum() or page.width() > dock.width():
            scrolling.append(dock.tabs.tabText(number))
        if "RAMPGAP_SCREENSHOTS" in os.environ:
            dock.grab().save(f"{os.environ['RAMPGAP_SCREENSHOTS']}/tab-{number}.png")
    assert scrolling == []


def test_a_warning_is_in_view_where_the_tab_leaves_room(dock, wait_until):
    dock.reveal(dock.review)
    dock.runner.warnings = ["Some pictures count for nothing."]
    dock.runner.tell("A line of the result.\n" * 9)
    report = dock.runner.report
    wait_until(lambda: report.viewport().height() >= report.document().size().height() > 0, 10)


def test_a_survey_brings_its_model_and_no_other(dock, survey, demo):
    chosen = json.dumps({"name": "/models/ours.safetensors"})
    execute(survey, f"REPLACE INTO settings (id, value) VALUES ('chosen_model', '{chosen}')")
    dock.run.output.setFilePath(str(survey))
    assert dock.run.model.filePath() == "/models/ours.safetensors"
    dock.run.model.setFilePath("")
    assert dock.run._parameters()["STARTER"]
    dock.run.model.setFilePath("/models/ours.safetensors")
    dock.run.resume(str(demo / "survey.gpkg"))
    assert dock.run.model.filePath() == ""


def test_an_opened_survey_brings_its_own_settings(dock, survey):
    stored = {"name": "panoramax", "url": "https://example.org/api", "since": "2024-03-01"}
    sources = json.dumps({"panoramax": stored})
    execute(survey, f"UPDATE settings SET value = '{sources}' WHERE id = 'sources'")
    dock.imagery.source.setCurrentIndex(dock.imagery.source.findData("folder"))
    dock.resume_survey(str(survey))
    parameters = dock.imagery.parameters()
    assert dock.run.output.filePath() == str(survey)
    assert (parameters["URL"], parameters["SINCE"]) == (stored["url"], QDate(2024, 3, 1))


def test_every_algorithm_is_in_a_group(provider):
    groups = {algorithm.name(): algorithm.create().groupId() for algorithm in provider.algorithms()}
    assert all(groups.values())
    assert (groups["scan"], groups["judge"]) == ("scan", "review")

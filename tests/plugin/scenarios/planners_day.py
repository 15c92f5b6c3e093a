"""From the ZIP to a map and a list: scan, review, prioritize, print, export and reopen."""

import os
import zipfile
from pathlib import Path

from qgis.core import QgsCoordinateReferenceSystem, QgsFeature, QgsProject, QgsVectorLayer
from qgis.gui import QgsProcessingAlgorithmDialogBase
from qgis.PyQt.QtWidgets import QApplication
from qgis.utils import iface

from support.desktop import (
    FOLDER,
    choose,
    click,
    drawn,
    finish,
    install_and_open,
    judge,
    name_file,
    pause,
    play,
    rank_by,
    screenshot,
    under_way,
)

TOWN = Path(os.environ["RAMPGAP_DEMO"]) / "town"
SURVEY = FOLDER / "Relevé 2027.gpkg"
project = QgsProject.instance()


def findings():
    (layer,) = project.mapLayersByName("Missing ramps")
    return list(layer.getFeatures())


def verdicts():
    return sorted(row["verdict"] for row in findings() if row["verdict"])


def first_run():
    python = os.environ.pop("RAMPGAP_PYTHON")
    iface.newProject()
    dock = install_and_open()
    yield from drawn()
    screenshot("first-run")
    assert not dock.where.isVisible()
    yield from click(dock, "Use an existing Python…")
    yield from name_file(python)
    assert dock.where.isVisible()
    assert not dock.set_up.isVisible()
    return dock


def scan(dock):
    streets = project.addMapLayer(QgsVectorLayer(str(TOWN / "streets.geojson"), "Centrelines"))
    yield from drawn()
    project.setCrs(QgsCoordinateReferenceSystem("EPSG:3857"))
    yield from click(dock, "Estimate")
    assert "where to look" in dock.runner.report.toPlainText()
    choose(dock.where.layer, streets.name())
    choose(dock.imagery.source, "My own photos")
    dock.imagery.images.setFilePath(str(TOWN / "images"))
    yield from click(dock, "Estimate")
    yield from finish(dock)
    assert "at 4 intersections" in dock.runner.report.toPlainText()

    yield from click(dock, "Find missing curb ramps")
    yield from name_file(SURVEY.with_suffix(""))
    yield lambda: under_way(dock)
    screenshot("scanning")
    yield from click(dock, "Cancel")
    yield lambda: not dock.runner.running
    assert "Canceled. Finished work is kept" in dock.runner.report.toPlainText()
    yield from click(dock, "Find missing curb ramps")
    yield from finish(dock)
    yield from drawn()
    screenshot("scanned")
    assert dock.survey() == str(SURVEY)
    assert len(findings()) >= 3


def review(dock):
    yield from click(dock, "Review the findings…")
    window = dock.review.review
    yield from judge(window, "confirmed")
    yield from judge(window, "rejected")
    yield from click(dock, "Audit…")
    yield window.summary.isVisible
    yield lambda: window.viewer.ready
    screenshot("audit", window)
    window.close()
    assert verdicts() == ["confirmed", "rejected"]


def prioritise(dock):
    school = QgsVectorLayer("Point?crs=EPSG:4326", "Schools", "memory")
    nearest = min(findings(), key=lambda finding: (finding["verdict"] == "rejected", finding["id"]))
    feature = QgsFeature()
    feature.setGeometry(nearest.geometry())
    school.dataProvider().addFeatures([feature])
    project.addMapLayer(school)

    yield from click(dock, "Prioritize")
    assert "nothing to rank by" in dock.runner.report.toPlainText()
    yield from rank_by(dock, "Schools")
    dock.prioritise.numbers["unit_cost"].setValue(6000)
    dock.prioritise.numbers["budget"].setValue(30000)
    yield from click(dock, "Prioritize")
    yield from finish(dock)
    yield from drawn()
    screenshot("prioritised")
    ranked = {finding["id"]: finding for finding in findings()}
    assert ranked[nearest["id"]]["priority"] == 40
    assert ranked[nearest["id"]]["cost"] == 6000
    assert not any(row["rank"] for row in ranked.values() if row["verdict"] == "rejected")


def save_and_load_rules(dock):
    yield from click(dock, "Save…")
    yield from name_file(FOLDER / "rules")
    dock.prioritise.numbers["budget"].setValue(1)
    (FOLDER / "odd.json").write_text('{"factors": [{"weight": "heavy"}]}')
    for name in ("odd.json", "rules.json"):
        yield from click(dock, "Load…")
        yield from name_file(FOLDER / name)
    assert "odd.json is not a file of priority rules" in dock.runner.report.toPlainText()
    assert dock.prioritise.numbers["budget"].value() == 30000


def compare(dock):
    yield from click(dock, "Compare with an earlier survey…")
    yield from name_file(TOWN.parent / "survey.gpkg")
    yield from name_file(FOLDER / "progress")
    yield from finish(dock)
    assert project.mapLayersByName("Progress")[0].featureCount() > 0

    choose(dock.compare.inventory, "Ramps")
    yield from click(dock, "Compare with the inventory…")
    yield from name_file(FOLDER / "check")
    yield from finish(dock)
    assert project.mapLayersByName("Listed and seen")[0].featureCount() > 0


def train(dock):
    choose(dock.train.labels, "Project Sidewalk")
    yield from click(dock, "Train")
    assert "Choose the file" in dock.runner.report.toPlainText()
    choose(dock.train.labels, "My verdicts")
    yield from click(dock, "Train")
    yield lambda: not dock.runner.running
    screenshot("training-refused")
    assert "training needs" in dock.runner.report.toPlainText()
    assert dock.run.model.filePath() == ""


def hand_over(dock):
    for text, name in (("Map as PDF…", "St. Paul"), ("Crew sheets…", "crew"), ("Export…", "list")):
        yield from click(dock, text)
        yield from name_file(FOLDER / name)
        yield from finish(dock)
    screenshot("exported")
    assert (FOLDER / "St. Paul.pdf").read_bytes().startswith(b"%PDF")
    assert (FOLDER / "crew.pdf").read_bytes().startswith(b"%PDF")
    assert "xl/workbook.xml" in zipfile.ZipFile(FOLDER / "list.xlsx").namelist()

    (FOLDER / "St. Paul.pdf").write_text("old")
    yield from click(dock, "Map as PDF…")
    yield from name_file(FOLDER / "St. Paul")
    yield QApplication.activeModalWidget  # It asks again, now under the whole name.
    QApplication.activeModalWidget().reject()
    yield pause()
    assert not dock.runner.running
    assert (FOLDER / "St. Paul.pdf").read_text() == "old"

    yield from click(dock, "Edit layout")
    yield iface.openLayoutDesigners
    iface.openLayoutDesigners()[0].close()


def reopen(dock):
    assert project.write(str(FOLDER / "project.qgz"))
    iface.newProject()
    assert dock.survey() == ""
    assert dock.run.output.filePath() == ""
    assert iface.addProject(str(FOLDER / "project.qgz"))
    yield from drawn()
    assert dock.survey() == str(SURVEY)
    assert dock.where.layer.currentLayer().name() == "Centrelines"
    assert dock.prioritise.numbers["budget"].value() == 30000
    assert "Government" in dock.prioritise.summary.text()


def scan_again_from_the_toolbox(dock):
    yield from click(dock, "More options…")
    yield pause()
    (dialog,) = iface.mainWindow().findChildren(QgsProcessingAlgorithmDialogBase)
    screenshot("more-options", dialog)
    outcomes = []
    dialog.algorithmFinished.connect(lambda succeeded, results: outcomes.append(succeeded))
    dock.reveal(dock.run)
    yield from click(dialog, "Run")
    assert not outcomes
    dialog.close()
    yield lambda: outcomes
    assert outcomes == [True]
    assert dock.review.isVisible()
    assert dock.run.model.filePath() == ""
    assert verdicts() == ["confirmed", "rejected"]


def start_from_an_audit(dock):
    yield from click(dock, "Start from an audit…")
    yield QApplication.activeModalWidget
    choose(QApplication.activeModalWidget().points, "Listed and seen")
    yield from click(QApplication.activeModalWidget(), "OK")
    yield from name_file(FOLDER / "audit")
    yield from finish(dock)
    assert dock.survey() == str(FOLDER / "audit.gpkg")
    yield from click(dock, "Pin…")
    yield QApplication.activeModalWidget
    yield from click(QApplication.activeModalWidget(), "OK")
    yield lambda: not dock.runner.running
    assert dock.runner.errors[0].startswith("Name the work package")


def day():
    dock = yield from first_run()
    for part in (
        scan,
        review,
        prioritise,
        save_and_load_rules,
        hand_over,
        compare,
        train,
        reopen,
        scan_again_from_the_toolbox,
        start_from_an_audit,
    ):
        yield from part(dock)


play(day())

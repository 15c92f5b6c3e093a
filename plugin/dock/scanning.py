"""The panel's first tab: where to scan, in what imagery, and into which file."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

from qgis import processing
from qgis.core import (
    QgsNotSupportedException,
    QgsProcessingFeatureSourceDefinition,
    QgsReferencedRectangle,
)
from qgis.gui import QgsDateEdit, QgsFileWidget, QgsMapCanvas
from qgis.PyQt.QtCore import QDate, Qt, pyqtSignal
from qgis.PyQt.QtWidgets import QInputDialog, QLineEdit

from ..algorithms.base import Values, survey_filter
from ..algorithms.inputs.imagery import SOURCES, source_labels
from ..algorithms.scan import STARTER
from ..engine import mapillary
from ..maps.source import stored_settings
from ..strings import tr
from ..widgets import Layers, Section, ask_for_new_file, button, choice, file_box, layer_box, row
from .inputs.streets import choices_of, streets_button
from .memory import Memory
from .runner import Runner

_Mode = QgsFileWidget.StorageMode


class WhereSection(Section):
    def __init__(self, canvas: QgsMapCanvas, runner: Runner, memory: Memory) -> None:
        super().__init__()
        self._canvas = canvas
        self.scope = choice(
            {
                "layer": tr("A whole layer"),
                "selection": tr("A layer's selected features"),
                "view": tr("What the map shows now"),
                "photos": tr("Wherever my photos were taken"),
            }
        )
        self.layer = layer_box(Layers.HasGeometry, tr("Streets, intersections or an area…"))
        self.form.addRow(tr("Where"), self.scope)
        self.check = streets_button(self.layer, runner)
        self._layer_row = row(self.layer, self.check)
        self.form.addRow(tr("Layer"), self._layer_row)
        self.scope.currentIndexChanged.connect(self._adapt)
        memory.keep("scope", self.scope, in_profile=False)
        memory.keep("places", self.layer, in_profile=False)

    def _adapt(self) -> None:
        self.show_row(self._layer_row, self.scope.currentData() in ("layer", "selection"))

    def parameters(self) -> Values:
        scope, layer = self.scope.currentData(), self.layer.currentLayer()
        if scope == "view":
            crs = self._canvas.mapSettings().destinationCrs()
            return {"EXTENT": QgsReferencedRectangle(self._canvas.extent(), crs)}
        if scope == "photos" or layer is None:
            return {}
        places = QgsProcessingFeatureSourceDefinition(layer.id(), scope == "selection")
        return {"PLACES": places, **choices_of(layer)}


class ImagerySection(Section):
    def __init__(self, runner: Runner, memory: Memory) -> None:
        super().__init__()
        self._runner = runner
        self.source = choice(dict(zip(SOURCES, source_labels())))
        self.images = file_box(_Mode.GetDirectory, tr("Geotagged JPEGs, 360° or flat"))
        self.poses = file_box(_Mode.GetFile, tr("Only if the photos have none"))
        self.url = QLineEdit()
        self.url.setPlaceholderText(tr("The worldwide catalog"))
        self.token = button("", self._ask_for_token)
        self.since = QgsDateEdit()
        self.since.setNullRepresentation(tr("Any date"))
        self.since.setDisplayFormat("yyyy-MM-dd")
        self.since.clear()
        self.form.addRow(tr("Imagery"), self.source)
        self.form.addRow(tr("Folder"), self.images)
        self.form.addRow(tr("Positions"), self.poses)
        self.form.addRow(tr("Server"), self.url)
        self.form.addRow(tr("Token"), self.token)
        self.form.addRow(tr("Taken since"), self.since)
        self.source.currentIndexChanged.connect(self._adapt)
        self._adapt()
        memory.keep("source", self.source)
        memory.keep("url", self.url)
        for name in ("images", "poses", "since"):
            memory.keep(name, getattr(self, name), in_profile=False)

    def _adapt(self) -> None:
        source = self.source.currentData()
        self.show_row(self.images, source == "folder")
        self.show_row(self.poses, source == "folder")
        self.show_row(self.url, source == "panoramax")
        self.show_row(self.token, source == "mapillary")
        self.token.setText(tr("Stored. Change…") if mapillary.has_token() else tr("Enter…"))

    def resume(self, stored: Values) -> None:
        """Show the imagery that a survey was last scanned with."""
        self.source.setCurrentIndex(max(self.source.findData(stored["name"]), 0))
        self.images.setFilePath(stored.get("images") or "")
        self.poses.setFilePath(stored.get("poses") or "")
        self.url.setText(stored.get("url") or "")
        self.since.setDate(QDate.fromString(stored.get("since") or "", Qt.DateFormat.ISODate))

    def _ask_for_token(self) -> None:
        label = tr(
            "Register an application at mapillary.com/dashboard/developers and paste its\n"
            "client token. QGIS stores it encrypted. An empty one removes it."
        )
        hidden = QLineEdit.EchoMode.Password
        token, accepted = QInputDialog.getText(self, tr("Mapillary token"), label, hidden)
        if accepted:
            with self._runner.reporting():
                mapillary.store_token(token.strip())
            self._adapt()

    def parameters(self) -> Values:
        source = self.source.currentData()
        return {
            "SOURCE": SOURCES.index(source),
            "IMAGES": self.images.filePath(),
            "POSES": self.poses.filePath(),
            # The Mapillary token must never go to a Panoramax server.
            "URL": self.url.text() if source == "panoramax" else "",
            "SINCE": None if self.since.isNull() else self.since.date(),
        }


class RunSection(Section):
    scanned = pyqtSignal(str)

    def __init__(self, runner: Runner, inputs: Callable[[], Values], memory: Memory) -> None:
        super().__init__()
        self._runner, self._inputs = runner, inputs
        self.output = file_box(_Mode.SaveFile, tr("New, or one to continue"), survey_filter())
        self.output.setConfirmOverwrite(False)
        self.model = file_box(_Mode.GetFile, tr("The starter model"), "*.safetensors")
        self.form.addRow(tr("Survey file"), self.output)
        self.form.addRow(tr("Model"), self.model)
        estimate = button(
            tr("Estimate"),
            lambda: runner.start("estimate", inputs()),
            tr("Tells the coverage and the time a scan would take, trying three downloads."),
        )
        tip = tr("Cluster distance, threshold, camera and others.")
        self.form.addRow(row(estimate, button(tr("More options…"), self._open_dialog, tip)))
        self.form.addRow(button(tr("Find missing curb ramps"), self._run))
        memory.keep("output", self.output, in_profile=False)
        memory.keep("model", self.model, in_profile=False)
        self.output.fileChanged.connect(self._show_its_model)

    def resume(self, path: str) -> None:
        """Make the next scan continue that survey, with its model."""
        self.model.setFilePath("")
        self.output.setFilePath(path)
        self._show_its_model(path)

    def _show_its_model(self, path: str) -> None:
        """Another model would read every picture anew, so only the user may choose one."""
        if not self.model.filePath():
            self.model.setFilePath(_model_of(path))

    def _has_output(self) -> bool:
        """Ask for one if need be. A temporary survey would take the verdicts with it."""
        if not Path(self.output.filePath()).is_absolute():
            name = self.output.filePath() or "curb ramps"
            chosen = ask_for_new_file(self, name, {"gpkg": tr("RampGap survey")}, confirm=False)
            if not chosen:
                return False
            self.output.setFilePath(chosen)
        return True

    def _run(self) -> None:
        if self._has_output():
            self._runner.start("scan", {**self._parameters(), "LOAD": False}, self._announce)

    def _open_dialog(self) -> None:
        if not self._has_output():
            return
        try:
            dialog = processing.createAlgorithmDialog("rampgap:scan", self._parameters())
        except QgsNotSupportedException:
            self._runner.fail(tr("Turn on Processing under Plugins > Manage and Install Plugins."))
            return
        # A dialog that is closed in mid-run is only hidden, and still tells how the scan ends.
        dialog.algorithmFinished.connect(self._dialog_finished)
        dialog.show()

    def _parameters(self) -> Values:
        survey, model = self.output.filePath(), self.model.filePath()
        # Unless it is told of a change, the engine recalls the model, and a detector beside it.
        changed = {} if model == _model_of(survey) else {"MODEL": model, "STARTER": not model}
        return {**self._inputs(), "OUTPUT": survey, **changed}

    def _announce(self, results: Values) -> None:
        self.resume(results["OUTPUT"])
        self.scanned.emit(results["OUTPUT"])

    def _dialog_finished(self, succeeded: bool, results: Values) -> None:
        if succeeded:
            self._announce(results)
            self._runner.tell(results["SUMMARY"])


def _model_of(survey: str) -> str:
    """The one that it was last scanned with; empty for the starter model."""
    stored = stored_settings(survey) if Path(survey).is_file() else {}
    name = stored.get("chosen_model", {}).get("name", STARTER)
    return "" if name == STARTER else name

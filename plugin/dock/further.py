"""The panel's last part: comparisons, and training on the user's own city."""

from __future__ import annotations

from collections.abc import Callable
from itertools import count
from pathlib import Path

from qgis.gui import QgsFileWidget
from qgis.PyQt.QtWidgets import QCheckBox

from ..algorithms.base import Values
from ..algorithms.compare import INVENTORY_FORMATS, PROGRESS_FORMATS
from ..strings import tr
from .memory import Memory
from .runner import Runner
from .widgets import Layers, Section, ask_for_survey, button, layer_box


class FurtherSection(Section):
    def __init__(
        self, runner: Runner, survey: Callable[[], str], model: QgsFileWidget, memory: Memory
    ) -> None:
        super().__init__(tr("Go further"))
        self._runner, self._survey, self._model = runner, survey, model
        self.inventory = layer_box(Layers.PointLayer, tr("None"))
        self.inventory.setToolTip(tr("The city's own ramps. Filter away rows that mean no ramp."))
        self.afresh = QCheckBox(tr("Leave out the starter weights"))
        self.afresh.setToolTip(tr("Start without what the starter model learnt from Street View."))
        tip = tr("Learns from your verdicts, and from the inventory if one is chosen.")
        self.form.addRow(button(tr("Compare with an earlier survey…"), self._compare_surveys))
        self.form.addRow(tr("Ramp inventory"), self.inventory)
        self.form.addRow(button(tr("Compare with the inventory…"), self._compare_inventory))
        self.form.addRow(button(tr("Train on my city"), self._train, tip))
        self.form.addRow(self.afresh)
        memory.keep("inventory", self.inventory, in_profile=False)

    def _compare_surveys(self) -> None:
        earlier = ask_for_survey(self, tr("The earlier survey"))
        if earlier:
            parameters = {"SURVEY": self._survey(), "EARLIER": earlier}
            self._runner.write("comparesurveys", parameters, tr("progress"), PROGRESS_FORMATS)

    def _compare_inventory(self) -> None:
        if self.inventory.currentLayer() is None:
            self._runner.fail(tr("Choose the layer that holds your ramp inventory."))
            return
        parameters = {"SURVEY": self._survey(), "INVENTORY": self.inventory.currentLayer().id()}
        self._runner.write("compareinventory", parameters, tr("inventory"), INVENTORY_FORMATS)

    def _train(self) -> None:
        survey, inventory = Path(self._survey()), self.inventory.currentLayer()
        names = (survey.with_name(f"{survey.stem} model {n}.safetensors") for n in count(1))
        parameters = {
            "SURVEY": str(survey),
            "INVENTORY": None if inventory is None else inventory.id(),
            "MODEL": self._model.filePath(),
            "AFRESH": self.afresh.isChecked(),
            "OUTPUT": str(next(name for name in names if not name.exists())),
        }
        self._runner.start("train", parameters, self._adopt)

    def _adopt(self, results: Values) -> None:
        if results["RECOMMENDED"]:
            self._model.setFilePath(results["OUTPUT"])
            news = tr("It is now the model under Run. Scan again to use it; verdicts are kept.")
            self._runner.tell(results["SUMMARY"] + "\n" + news)

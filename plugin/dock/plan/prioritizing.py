"""The panel's plan: the rules, the money and the years."""

from __future__ import annotations

import html
import json
import textwrap
from collections.abc import Callable
from pathlib import Path

from qgis.core import QgsProcessingUtils, QgsProject
from qgis.gui import QgsFilterLineEdit
from qgis.PyQt.QtWidgets import QCheckBox, QFileDialog

from ... import scheme, settings
from ...maps.source import stored_settings
from ...scheme import Json
from ...strings import tr
from ...widgets import Section, ask_for_new_file, button, note, row, usual_folder
from ..runner import Runner
from .forms import number_box, number_of, year_box
from .money_dialog import MoneyDialog
from .rules_dialog import RulesDialog


class PrioritizeSection(Section):
    def __init__(self, project: QgsProject, runner: Runner, survey: Callable[[], str]) -> None:
        super().__init__()
        self._project, self._runner, self._survey = project, runner, survey
        self._scheme: Json = {}
        self.summary = note()
        self.numbers = {
            "unit_cost": number_box(tr("Not costed"), 1e7, 2),
            "budget": number_box(tr("No limit"), 1e10),
            "first_year": year_box(tr("Next year")),
            "years": number_box(tr("As needed"), 100),
        }
        for box in self.numbers.values():
            box.editingFinished.connect(self._keep)
        self.name = QgsFilterLineEdit()
        self.name.setNullValue(tr("The next number"))
        self.name.clearValue()
        self.reopen = QCheckBox(tr("Let adopted work move"))
        self.reopen.setToolTip(tr("The result is a scenario, until you adopt it."))
        actions = row(
            button(tr("Rules…"), self._edit),
            button(tr("Money…"), self._edit_money, tr("Each year's budget, inflation and more.")),
            button(tr("Load…"), self._load, tr("Load priority rules from a file.")),
            button(tr("Save…"), self._save, tr("Save these rules as a readable file.")),
        )
        self.form.addRow(self.summary)
        self.form.addRow(actions)
        self.form.addRow(tr("Cost of a ramp"), self.numbers["unit_cost"])
        self.form.addRow(tr("Budget a year"), self.numbers["budget"])
        self.form.addRow(tr("First year, years"), row(*list(self.numbers.values())[2:]))
        self.form.addRow(tr("Scenario's name"), self.name)
        self.form.addRow(row(self.reopen, button(tr("Prioritize"), self._run)))
        runner.busy.connect(lambda busy: self._keep() if busy else self.restore())

    def restore(self) -> None:
        """Show the survey's own rules, or what the planner has made of them since."""
        stored = stored_settings(self._survey()) if self._survey() else {}
        mark = json.dumps([self._survey(), stored.get("scheme")])
        kept = settings.project_text(self._project, "scheme")
        # The rules that release 0.1.0 left in a survey name temporary copies of QGIS's layers.
        usable = stored.get("scheme") and (stored.get("scheme_folder") or not kept)
        if usable and mark != settings.project_text(self._project, "scheme_from"):
            settings.keep_in_project(self._project, "scheme_from", mark)
            self._show(scheme.of_survey(Path(self._survey()), stored, self._project))
            self._keep()
        else:
            self._show(json.loads(kept) if kept else scheme.read(scheme.FEDERAL, None))

    def _current(self) -> Json:
        numbers = {key: number_of(box) for key, box in self.numbers.items()}
        programme = {**(self._scheme.get("programme") or {}), **numbers}
        given = {key: value for key, value in programme.items() if value}
        return {**self._scheme, "programme": given}

    def _show(self, rules: Json) -> None:
        for key, box in self.numbers.items():
            box.setValue((rules.get("programme") or {}).get(key) or 0)
        self._scheme = rules
        parts = [*rules.get("overrides", []), *rules["factors"]]
        used = ", ".join(part["name"] for part in parts if scheme.is_used(part))
        self.summary.setToolTip(html.escape(used))
        by_access = rules.get("method") == "access"
        words = tr("Ranks by access to: {factors}") if by_access else tr("Ranks by: {factors}")
        self.summary.setText(
            textwrap.shorten(words.format(factors=used), 100, placeholder="…")
            if used
            else tr("Under Rules, choose the layers that matter: schools, stops, clinics…")
        )

    def _keep(self) -> None:
        settings.keep_in_project(self._project, "scheme", json.dumps(self._current()))

    def _edit_money(self) -> None:
        dialog = MoneyDialog(self._current()["programme"], self)
        if dialog.exec():
            self._show({**self._scheme, "programme": dialog.programme()})
            self._keep()
        dialog.deleteLater()

    def _edit(self) -> None:
        dialog = RulesDialog(self._current(), self._project, self)
        if dialog.exec():
            self._show(dialog.scheme())
            self._keep()
        dialog.deleteLater()

    def _load(self) -> None:
        path, _ = QFileDialog.getOpenFileName(
            self, directory=str(usual_folder()), filter=tr("Priority rules") + " (*.json)"
        )
        if not path:
            return
        with self._runner.reporting(), scheme.malformed(Path(path)):
            rules = scheme.read(Path(path), self._project)
            RulesDialog(rules, self._project)  # The form must be able to show them.
            MoneyDialog(rules.get("programme") or {})
            self._show(rules)
            self._keep()

    def _save(self) -> None:
        path = ask_for_new_file(self, tr("priority rules"), {"json": tr("Priority rules")})
        if path:
            with self._runner.reporting():
                scheme.write(scheme.portable(self._current(), self._project), path)
                self._runner.tell(tr("Saved {file}.").format(file=path))

    def _run(self) -> None:
        self._keep()
        path = QgsProcessingUtils.generateTempFilename("rules.json")
        with self._runner.reporting():
            scheme.check_layers(self._scheme, self._project)
            scheme.write(self._current(), path)
            given = {"SCENARIO": self.name.value(), "REOPEN": self.reopen.isChecked()}
            parameters = {"SURVEY": self._survey(), "SCHEME": path, **given}
            self._runner.start("prioritise", parameters, self._ranked)

    def _ranked(self, _: object) -> None:
        self.name.clearValue()
        self.reopen.setChecked(False)

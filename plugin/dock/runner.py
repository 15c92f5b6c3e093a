"""Runs one algorithm at a time, in the background where it may be, and shows how it goes."""

from __future__ import annotations

import html
import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from qgis.core import (
    Qgis,
    QgsApplication,
    QgsMessageLog,
    QgsProcessingAlgorithm,
    QgsProcessingAlgRunnerTask,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProject,
)
from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtGui import QDesktopServices
from qgis.PyQt.QtWidgets import QProgressBar, QSizePolicy, QTextBrowser, QVBoxLayout, QWidget

from ...errors import RampGapError
from ..algorithms.base import Values
from ..strings import tr
from ..widgets import ask_for_new_file, button, row

_MARGIN = 4
_MOST_WARNINGS = 20
_PACE_KNOWN_S = 20


class _Feedback(QgsProcessingFeedback):
    """Carries the algorithm's words from its thread to the window's."""

    staged = pyqtSignal(str)
    said = pyqtSignal(str, str)

    def setProgressText(self, text: str) -> None:
        self.staged.emit(text)

    def pushInfo(self, text: str) -> None:
        self.said.emit("info", text)

    def pushWarning(self, text: str) -> None:
        self.said.emit("warning", text)

    def reportError(self, text: str, fatal: bool = False) -> None:
        self.said.emit("error", text)


class Runner(QWidget):
    busy = pyqtSignal(bool)

    def __init__(self, project: QgsProject) -> None:
        super().__init__()
        self._project = project
        self._task: QgsProcessingAlgRunnerTask | None = None
        self.running = False
        self.warnings: list[str] = []
        self.errors: list[str] = []
        self.bar = QProgressBar()
        self.cancel_button = button(tr("Cancel"), self.cancel)
        self._progress = row(self.bar, self.cancel_button)
        self.report = QTextBrowser()
        self.report.setOpenLinks(False)
        self.report.anchorClicked.connect(QDesktopServices.openUrl)
        self.report.document().setDocumentMargin(2)
        self.fit(0)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(_MARGIN, 0, _MARGIN, _MARGIN)
        for part in (self._progress, self.report):
            layout.addWidget(part)
            part.hide()

    def fit(self, height: int) -> None:
        """Show as much of the report as goes into that height, and six lines at the least."""
        wanted = math.ceil(self.report.document().size().height()) + 2 * self.report.frameWidth()
        room = 0 if self.running else height - _MARGIN
        self.report.setFixedHeight(max(min(wanted, room), 6 * self.fontMetrics().lineSpacing()))

    def start(
        self, name: str, parameters: Values, then: Callable[[Values], object] | None = None
    ) -> None:
        """`then` gets the results, and is called only on success."""
        algorithm = QgsApplication.processingRegistry().algorithmById(f"rampgap:{name}")
        self.warnings, self.errors, self._then = [], [], then
        self._context = QgsProcessingContext()
        self._context.setProject(self._project)
        self._feedback = _Feedback()
        self._feedback.said.connect(self._hear)
        self._feedback.staged.connect(self._show_stage)
        self._feedback.progressChanged.connect(self._show_progress)
        self._show_stage(algorithm.displayName())
        self.bar.reset()
        self.bar.setRange(0, 0)
        if algorithm.flags() & algorithm.Flag.FlagNoThreading:
            self._run_here(algorithm.create(), parameters)
            return
        task = QgsProcessingAlgRunnerTask(algorithm, parameters, self._context, self._feedback)
        if self.errors:
            self.fail(self.errors[0])
            return
        self._task = task
        task.executed.connect(self._finish)
        self._begin()
        QgsApplication.taskManager().addTask(task)

    def _run_here(self, algorithm: QgsProcessingAlgorithm, parameters: Values) -> None:
        """On the main thread, which attends to the window whenever the step makes progress."""
        self._feedback.progressChanged.connect(lambda _: QgsApplication.processEvents())
        self._begin()
        self.repaint()
        results, succeeded = algorithm.run(parameters, self._context, self._feedback)
        self._finish(succeeded, results)

    def _begin(self) -> None:
        self.running = True
        self._progress.show()
        self.busy.emit(True)

    def write(self, name: str, parameters: Values, what: str, formats: dict[str, str]) -> None:
        """Ask for a file, named after the survey, and start the step that writes it."""
        out = ask_for_new_file(self, f"{Path(parameters['SURVEY']).stem} {what}", formats)
        if out:
            parameters = {**parameters, "OUTPUT": out, "OVERWRITE": True}
            self.start(name, parameters, lambda results: self.link(out))

    def cancel(self) -> None:
        if self._task is not None:
            self._task.cancel()
        elif self.running:
            self._feedback.cancel()

    def stop(self) -> None:
        """Cancel and wait, before the task's context goes away."""
        self._then = None
        self.cancel()
        if self._task is not None:
            self._task.waitForFinished()

    @contextmanager
    def reporting(self) -> Iterator[None]:
        """Show a failure that the user can mend, in place of a traceback."""
        try:
            yield
        except (RampGapError, OSError) as error:
            self.fail(str(error))

    def link(self, written: str) -> None:
        """Offer to open the file or folder that was just written."""
        links = {tr("Open it"): written, tr("Show its folder"): str(Path(written).parent)}
        self.report.append(
            " · ".join(
                f'<a href="{html.escape(Path(path).as_uri())}">{text}</a>'
                for text, path in links.items()
            )
        )

    def tell(self, message: str) -> None:
        self._show([_paragraph(message)])

    def fail(self, message: str) -> None:
        sentence, _, details = message.partition("\n")
        self._show([f"<b>{_paragraph(sentence)}</b>", _paragraph(details) if details else ""])

    def _show(self, paragraphs: list[str]) -> None:
        notes = [_paragraph(f"⚠ {warning}") for warning in self.warnings[:_MOST_WARNINGS]]
        if len(self.warnings) > _MOST_WARNINGS:
            notes.append(_paragraph(tr("More are in View > Panels > Log Messages.")))
        self.report.setHtml("".join([*paragraphs, *notes]))
        self.report.show()

    def _show_stage(self, stage: str) -> None:
        self._stage_began: tuple[float, float] | None = None
        self.tell(f"{stage[:1].upper()}{stage[1:]}…")

    def _show_progress(self, percent: float) -> None:
        # Between one stage's end and the next one's start, the bar just moves.
        self.bar.setRange(0, 100 if percent < 100 else 0)
        self.bar.setValue(round(percent))
        self._stage_began = self._stage_began or (time.monotonic(), percent)
        began, head_start = self._stage_began
        left = time_left(time.monotonic() - began, percent - head_start, 100 - percent)
        self.bar.setFormat(f"%p% · {left}" if left else "%p%")

    def _hear(self, level: str, message: str) -> None:
        if level != "info":
            (self.warnings if level == "warning" else self.errors).append(message)
        severity = Qgis.MessageLevel.Info if level == "info" else Qgis.MessageLevel.Warning
        QgsMessageLog.logMessage(message, "RampGap", severity, notifyUser=False)

    def _finish(self, succeeded: bool, results: Values) -> None:
        self._task, self.running = None, False
        self._progress.hide()
        self.busy.emit(False)
        if succeeded:
            self.tell(results["SUMMARY"])
            self.warnings = []
            if self._then is not None:
                self._then(results)
        elif self._feedback.isCanceled():
            self.tell(self.errors[0] if self.errors else tr("Canceled."))
        else:
            self.fail("\n".join(self.errors))


def time_left(seconds: float, done: float, to_do: float) -> str:
    """At the pace so far. Empty while that is too early to tell."""
    if seconds < _PACE_KNOWN_S or done <= 0:
        return ""
    hours, minutes = divmod(math.ceil(seconds * to_do / done / 60), 60)
    text = tr("{hours} h {minutes} min left") if hours else tr("{minutes} min left")
    return text.format(hours=hours, minutes=minutes)


def _paragraph(text: str) -> str:
    return f'<p style="margin: 0 0 4px 0; white-space: pre-wrap">{html.escape(text)}</p>'

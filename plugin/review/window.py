"""Ties the gallery, the large view and the map to one running engine."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from qgis.core import QgsProject
from qgis.gui import QgsGui, QgsMapCanvas
from qgis.PyQt.QtCore import Qt, QTimer, pyqtSignal
from qgis.PyQt.QtGui import QCloseEvent
from qgis.PyQt.QtWidgets import QComboBox, QSplitter, QVBoxLayout, QWidget

from ..engine.launcher import Engine, Event
from ..engine.session import Session
from ..maps.layers import refresh
from ..maps.words import verdict_names
from ..strings import tr
from .gallery import Gallery, standing
from .loader import Loader
from .minimap import MiniMap
from .records import Item
from .similar import Similar
from .verdicts import VerdictBar
from .viewer import Viewer
from .widgets import button, plain_label, row

_PAGE = 200
_PAUSE_MS = 400


@dataclass(frozen=True)
class _Queue:
    title: str
    show: str
    layer: str = "missing_ramps"


def _queues() -> list[_Queue]:
    judged = [_Queue(name, verdict) for verdict, name in verdict_names().items() if verdict]
    return [
        _Queue(tr("To review"), "unreviewed"),
        *judged,
        _Queue(tr("All missing ramps"), "all"),
        _Queue(tr("Ramps seen"), "all", "ramps"),
        _Queue(tr("Audit: a random sample"), "audit"),
    ]


class ReviewWindow(QWidget):
    """Every change is the engine's, and is on disk before the window moves on."""

    changed = pyqtSignal()

    def __init__(
        self, engine: Engine, path: str | Path, canvas: QgsMapCanvas, parent: QWidget | None = None
    ) -> None:
        super().__init__(parent, Qt.WindowType.Window)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle(tr("Review {name}").format(name=Path(path).stem))
        self._path = path
        self._session = Session(engine, str(path), self)
        self._loader = Loader(self._session)
        self._queues = _queues()
        self._saving = self._listing = self._can_undo = self._has_more = False
        self._build(canvas)

        # Work that can wait does so until the reviewer pauses.
        self._pause = QTimer(self)
        self._pause.setSingleShot(True)
        self._pause.setInterval(_PAUSE_MS)
        self._pause.timeout.connect(self._catch_up)
        self._session.failed.connect(self._fail)
        self.queue.currentIndexChanged.connect(self._start_queue)
        self.gallery.chosen.connect(self._display)
        self.gallery.running_out.connect(self._list_more)
        self.viewer.updated.connect(self._update_controls)
        self.verdicts.given.connect(self._judge)
        self.map.moved.connect(
            lambda lon, lat: self._change_current("move", self._reveal, lon=lon, lat=lat)
        )
        self.map.added.connect(lambda lon, lat: self._change("add", self._reveal, lon=lon, lat=lat))
        self._start_queue()

    @property
    def current(self) -> Item | None:
        return self.gallery.item_at(self.gallery.row)

    @property
    def _queue(self) -> _Queue:
        return self._queues[self.queue.currentIndex()]

    def closeEvent(self, event: QCloseEvent) -> None:
        self._pause.stop()
        self._session.close()
        self.map.canvas.stopRendering()
        refresh(self._path, QgsProject.instance())
        super().closeEvent(event)

    def _build(self, canvas: QgsMapCanvas) -> None:
        self.queue = QComboBox()
        self.queue.addItems([queue.title for queue in self._queues])
        self.gallery, self.viewer = Gallery(self._loader), Viewer(self._loader)
        self.verdicts, self.map, self.similar = VerdictBar(), MiniMap(canvas), Similar(self._loader)
        self.title, self.standing = plain_label(bold=True), plain_label()
        self.counts, self.summary, self.problem = plain_label(), plain_label(), plain_label()
        self.problem.setStyleSheet("background: #fde3cf; color: black; padding: 6px")
        self.undo = button(
            tr("Undo"),
            "Ctrl+Z",
            lambda: self._change("undo", self._reveal),
            tr("Take back the latest change"),
        )
        self.retry = button(
            tr("Try again"), "", self._start_queue, tr("Start the engine and load the queue anew")
        )

        panes = QSplitter()
        panes.setChildrenCollapsible(False)
        panes.addWidget(_column(self.queue, self.gallery))
        panes.addWidget(_column(self.title, self.standing, self.viewer, self.verdicts))
        panes.addWidget(_column(self.map, self.similar))
        panes.setStretchFactor(1, 1)
        panes.setSizes([280, 640, 300])
        alert, footer = row(self.problem, self.retry), row(self.counts, self.undo)
        alert.setStretch(0, 1)
        footer.setStretch(0, 1)
        layout = QVBoxLayout(self)
        layout.addLayout(alert)
        layout.addWidget(panes, 1)
        layout.addWidget(self.summary)
        layout.addLayout(footer)
        self.resize(1240, 660)
        self.setObjectName("RampGapReview")
        QgsGui.enableAutoGeometryRestore(self)

    def _start_queue(self) -> None:
        self._say("")
        self._listing = True
        self.gallery.blind = self._queue.show == "audit"
        self.summary.hide()
        self.gallery.empty()
        self.gallery.setFocus()
        self._display()
        self._session.request("open", self._opened)
        self._list()

    def _opened(self, reply: Event) -> None:
        self.verdicts.reasons = self.verdicts.reasons or reply["reasons"]
        self._note_state(reply)

    def _list(self, more: int = 0) -> None:
        """Always from the top, since verdicts shift and re-rank the queue."""
        queue, self._listing = self._queue, True
        limit = max(
            _PAGE,
            sum(not item.verdict or queue.show != "unreviewed" for item in self.gallery.items)
            + more,
        )
        fields = {"layer": queue.layer, "show": queue.show, "limit": limit}
        op, fields = ("audit", {}) if queue.show == "audit" else ("queue", fields)
        self._session.request(op, lambda reply: self._listed(queue, reply), **fields)

    def _list_more(self) -> None:
        if self._has_more and not self._listing:
            self._list(max(_PAGE, len(self.gallery.items)))

    def _listed(self, queue: _Queue, reply: Event) -> None:
        if queue != self._queue:
            return
        self._listing, self._has_more = False, reply.get("total", 0) > len(reply["items"])
        self.summary.setText(reply.get("summary", ""))
        self.summary.setVisible("summary" in reply)
        was_empty = not self.gallery.items
        self.gallery.arrange(list(map(Item.of, reply["items"])))
        if was_empty or self.current is None:
            self._advance(from_top=was_empty)
        self._display()

    def _advance(self, from_top: bool = False) -> None:
        """To the next item; in a queue of work to do, to the next that awaits a verdict."""
        items, start = self.gallery.items, 0 if from_top else self.gallery.row + 1
        rows = list(range(start, len(items)))
        if self._queue.show in ("unreviewed", "audit"):
            rows = [row for row in (*rows, *range(start)) if not items[row].verdict]
        self.gallery.go_to(rows[0] if rows else -1)

    def _display(self) -> None:
        item, done = self.current, tr("Nothing is left in this queue. Your verdicts are saved.")
        note = tr("Opening the survey…") if self._listing else done
        self.title.setText(item.name if item else " ")
        self.standing.setText(standing(item, self.gallery.blind) if item else " ")
        self.map.display(item)
        following = self.gallery.item_at(self.gallery.row + 1)
        self.viewer.display(item, following, "" if self.problem.text() else note)

    def _update_controls(self) -> None:
        item = self.current
        details = item and self._loader.details(item)
        self.similar.display(details.similar if details and not self.gallery.blind else [])
        self.verdicts.display(item, self.viewer.ready)
        self.undo.setEnabled(self._can_undo)

    def _judge(self, verdict: str, reason: str) -> None:
        judged = self.current

        def move_on(changed: list[Item]) -> None:
            if self.current and judged and self.current.key == judged.key:
                self._advance()

        self._change_current("verdict", move_on, verdict=verdict, reason=reason)

    def _reveal(self, changed: list[Item]) -> None:
        if changed:
            self.gallery.reveal(changed[0])

    def _change_current(
        self, op: str, then: Callable[[list[Item]], None], **fields: object
    ) -> None:
        if self.current is not None:
            self._change(op, then, item=self.current.item, layer=self.current.layer, **fields)

    def _change(self, op: str, then: Callable[[list[Item]], None], **fields: object) -> None:
        def saved(reply: Event) -> None:
            self._saving = False
            self._loader.hold(False)
            changed = list(map(Item.of, reply["changed"]))
            self._say("")
            self._note_state(reply)
            self.gallery.revise(changed, reply["removed"])
            then(changed)
            self._display()
            self._pause.start()
            self.changed.emit()

        # A second key press before the reply would fall on the same item.
        if not self._saving:
            self._saving = True
            self._loader.hold(op == "undo")
            self._session.request(op, saved, **fields)

    def _note_state(self, reply: Event) -> None:
        self._can_undo = reply["can_undo"]
        counts = reply["counts"]
        parts = [
            f"{name}: {counts[verdict or 'unreviewed']:,}"
            for verdict, name in verdict_names().items()
        ]
        self.counts.setText("  ·  ".join(parts))
        self._update_controls()

    def _catch_up(self) -> None:
        refresh(self._path, QgsProject.instance())
        if self._queue.show in ("unreviewed", "audit"):
            self._list()

    def _fail(self, message: str) -> None:
        unsaved = tr("Your last change may not have been saved.") if self._saving else ""
        self._saving = self._listing = False
        self._say(f"{message} {unsaved}".strip())
        if self.current is None:
            self._display()

    def _say(self, problem: str) -> None:
        self.problem.setText(problem)
        self.problem.setVisible(bool(problem))
        self.retry.setVisible(bool(problem))


def _column(*widgets: QWidget) -> QWidget:
    pane = QWidget()
    layout = QVBoxLayout(pane)
    layout.setContentsMargins(2, 0, 2, 0)
    for widget in widgets:
        layout.addWidget(widget)
    return pane

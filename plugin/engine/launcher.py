"""Finds the engine and runs its commands."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from qgis.PyQt.QtCore import QStandardPaths

from .. import settings
from ..strings import tr
from . import process
from .environment import child_environment
from .process import EngineError

Event = dict[str, Any]
"""One JSON line from the engine."""


def engine_home() -> Path:
    """Where set-up installs: it needs no admin rights, and outlives upgrades of QGIS."""
    data = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.GenericDataLocation)
    return Path(data) / "RampGap" / "engine"


def engine_python() -> str:
    """The Python that set-up made or the user chose; empty if there is none yet."""
    return os.environ.get("RAMPGAP_PYTHON") or settings.recall("python")


def parse(line: str) -> Event | None:
    """None for a line that some library printed."""
    try:
        event = json.loads(line)
    except ValueError:
        return None
    return event if isinstance(event, dict) else None


@dataclass(frozen=True)
class Engine:
    """Made in the main thread, which may read QGIS's settings; used in any."""

    python: str
    environment: dict[str, str] = field(default_factory=child_environment, repr=False)

    @classmethod
    def find(cls) -> Engine:
        python = engine_python()
        if not python or not Path(python).is_file():
            raise EngineError(
                tr("RampGap's engine is not set up. Open the RampGap panel and press Set up.")
            )
        return cls(python)

    def command(self, arguments: Sequence[str]) -> list[str]:
        return [self.python, "-I", "-X", "utf8", "-m", "rampgap", "--json", *arguments]

    def run(
        self,
        arguments: Sequence[str],
        on_event: Callable[[Event], None] = lambda event: None,
        cancelled: Callable[[], bool] = process.never,
    ) -> Event:
        """Run one command, pass on its progress and notes, and return its result."""
        endings: dict[str, Event] = {}

        def on_line(line: str) -> None:
            event = parse(line) or {"event": "info", "message": line}
            if event.get("event") in ("result", "error"):
                endings[event["event"]] = event
            else:
                on_event(event)

        try:
            process.run(self.command(arguments), self.environment, on_line, cancelled)
        except EngineError as error:
            if not endings:
                raise
            raise EngineError(endings.get("error", endings.get("result"))["message"]) from error
        return endings["result"]

    def check(self, cancelled: Callable[[], bool] = process.never) -> None:
        """Raise EngineError unless this Python holds the engine of the plugin's own version."""
        lines: list[str] = []
        try:
            process.run(self.command(["--version"]), self.environment, lines.append, cancelled)
        except EngineError as error:
            raise EngineError(
                tr(
                    "{python} does not hold RampGap's engine. "
                    "Open the RampGap panel and press Set up.\n{reason}"
                ).format(python=self.python, reason=error)
            ) from error
        found = "".join(lines).rpartition(" ")[2]
        if found != settings.version():
            raise EngineError(
                tr(
                    "The engine is version {found}, but the plugin is {wanted}. "
                    "Open the RampGap panel and press Set up to replace it."
                ).format(found=found, wanted=settings.version())
            )

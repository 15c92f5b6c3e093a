"""Child processes that are read line by line and can be cancelled."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence

from qgis.PyQt.QtCore import QObject, QProcess, QProcessEnvironment

from ...errors import RampGapError
from ..strings import tr

_POLL_MS = 50
_KEPT_ERROR_LINES = 20


class EngineError(RampGapError):
    """The engine is absent, refused a job or crashed. The message is fit to show."""


class CancelledError(Exception):
    """The user cancelled, and the child process has ended."""


def never() -> bool:
    return False


def prepare(
    command: Sequence[str], environment: Mapping[str, str], parent: QObject | None = None
) -> QProcess:
    """A process that is ready to start. Qt uses no shell and opens no console window."""
    variables = QProcessEnvironment()
    for name, value in environment.items():
        variables.insert(name, value)
    process = QProcess(parent)
    process.setProcessEnvironment(variables)
    process.setProgram(command[0])
    process.setArguments(list(command[1:]))
    return process


def run(
    command: Sequence[str],
    environment: Mapping[str, str],
    on_line: Callable[[str], None],
    cancelled: Callable[[], bool] = never,
    feed: bytes = b"",
) -> None:
    """Run to the end, in any thread. Raises EngineError unless the process succeeds."""
    process = prepare(command, environment)
    process.start()
    if not process.waitForStarted(-1):
        raise EngineError(failure(process))
    process.write(feed)
    process.closeWriteChannel()
    try:
        running = True
        while running:
            if cancelled():
                raise CancelledError
            process.waitForFinished(_POLL_MS)
            running = process.state() != QProcess.ProcessState.NotRunning
            for line in read_lines(process):
                on_line(line)
    finally:
        stop(process)
    if process.exitStatus() == QProcess.ExitStatus.CrashExit or process.exitCode():
        raise EngineError(failure(process))


def read_lines(process: QProcess) -> list[str]:
    """The whole lines of output that have arrived."""
    lines = []
    while process.canReadLine():
        lines.append(bytes(process.readLine()).decode(errors="replace").rstrip())
    return lines


def stop(process: QProcess) -> None:
    """End it at once. The engine writes in transactions, so that loses no finished work."""
    if process.state() != QProcess.ProcessState.NotRunning:
        process.kill()
        process.waitForFinished()


def failure(process: QProcess) -> str:
    """Why a process ended badly: one sentence, then the last that it said."""
    if process.error() == QProcess.ProcessError.FailedToStart:
        return tr("{program} could not be started ({reason}).").format(
            program=process.program(), reason=process.errorString()
        )
    if process.exitStatus() == QProcess.ExitStatus.CrashExit:
        sentence = tr("The engine crashed or ran out of memory. Finished work is kept: run again.")
    else:
        sentence = tr("The engine stopped unexpectedly (exit code {code}).").format(
            code=process.exitCode()
        )
    said = bytes(process.readAllStandardError()).decode(errors="replace").splitlines()
    return "\n".join([sentence, *said[-_KEPT_ERROR_LINES:]])

"""One scan at a time for each survey. Review and export need no lock, and go on meanwhile."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from ..errors import InputError, SurveyError
from .file import Survey


@contextmanager
def open_for_scan(path: Path | str) -> Iterator[Survey]:
    """The system lets go of the lock when the process ends, however it ends."""
    path = Path(path).absolute()
    if path.suffix.lower() != ".gpkg":
        raise InputError(f"A survey is a GeoPackage; give {path.name} the ending .gpkg.")
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(f"{path.resolve()}.lock").acquire(blocking=False)
    except Timeout:
        raise SurveyError(
            f"Another scan is writing to {path}; wait for it to finish, or cancel it."
        ) from None
    with lock, Survey.open(path, create=True) as survey:
        if imported := survey.setting("imported"):
            raise InputError(f"{path.name} holds the ranking of {imported}; choose another file.")
        yield survey

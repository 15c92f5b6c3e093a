"""Any file that RampGap writes: whole or not at all, and never over another file unasked."""

import os
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from secrets import token_hex

from ...errors import InputError

_LONGEST_PATH, _LONGEST_FOLDER = 259, 247
"""What Windows allows, unless an administrator has lifted its limit."""


def check_output(
    out: Path,
    overwrite: bool,
    inputs: Iterable[Path | str | None] = (),
    companions: Sequence[str] = (),
) -> None:
    """Refuse to replace one of the `inputs` at all, or any other file without `overwrite`.

    `companions` are the endings of the files that go with `out`, such as ".dbf".
    """
    if out.is_dir():
        raise InputError(f"{out} is a folder; give the name of a file.")
    present = _existing_files(out, companions)
    inputs = list(inputs)
    for file in present:
        refuse_input(file, inputs)
    if present and not overwrite:
        raise InputError(f"{present[0]} exists; choose another name, or pass --overwrite.")
    if out.exists() and out.with_name(f"{out.name}-wal").exists():
        # SQLite would replay the old file's write-ahead log into the new one.
        raise InputError(f"{out} is open in another program; close it, or choose another name.")


def refuse_input(out: Path, inputs: Iterable[Path | str | None]) -> None:
    """Refuse an existing file that is one of the `inputs`, under whatever name."""
    if any(Path(each).exists() and out.samefile(each) for each in inputs if each):
        raise InputError(f"{out} is one of the inputs; choose another name for the result.")


@contextmanager
def written_whole(out: Path, companions: Sequence[str] = ()) -> Iterator[Path]:
    """A path to write to. What is written there takes the place of `out` if nothing fails."""
    # On Windows, a file made in one of `tempfile`'s folders would stay its owner's alone.
    folder = out.with_name(f".rampgap-{token_hex(4)}")
    if os.name == "nt" and len(str(folder.absolute() / "new" / out.name)) > _LONGEST_FOLDER:
        folder = _unlimited(folder)
    draft = folder / "new" / out.name
    try:
        draft.parent.mkdir(parents=True)
        yield draft
        for file in draft.parent.iterdir():
            _flush(file)
        _install(draft, out, companions)
    except PermissionError as error:
        raise InputError(
            f"{out} cannot be replaced; close it in other programs, or choose another place."
        ) from error
    except OSError as error:
        if _is_too_long(error):
            raise InputError(
                f"{out} is too long a path for Windows; choose a shorter name, or a folder that "
                "lies less deep."
            ) from error
        raise InputError(
            f"{out} could not be written ({error.strerror or error}); "
            "make room on the disk, or choose another place."
        ) from error
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _unlimited(path: Path) -> Path:
    """Spelled so that Windows's limit does not apply; a draft's path is longer than its file's."""
    whole = os.path.normpath(path.absolute()).removeprefix("\\\\?\\")
    return Path("\\\\?\\" + (f"UNC{whole[1:]}" if whole.startswith("\\\\") else whole))


def _is_too_long(error: OSError) -> bool:
    """Windows says that such a path is not found. Only the move into place can meet one."""
    is_missed = os.name == "nt" and isinstance(error, FileNotFoundError)
    return is_missed and len(str(Path(error.filename2 or "").absolute())) > _LONGEST_PATH


def _existing_files(out: Path, companions: Sequence[str]) -> list[Path]:
    files = [out, *(out.with_name(out.stem + ending) for ending in companions)]
    return [file for file in files if file.exists()]


def _flush(file: Path) -> None:
    """A network share may tell of a full disk only now."""
    with file.open("r+b") as stream:
        os.fsync(stream.fileno())


def _install(draft: Path, out: Path, companions: Sequence[str]) -> None:
    if not companions:
        draft.replace(out)
        return
    # Several files cannot be replaced in one step, so keep the old until all the new are in.
    aside = draft.parent.parent
    moves = [(old, aside / old.name) for old in _existing_files(out, companions)]
    moves += [(new, out.parent / new.name) for new in sorted(draft.parent.iterdir())]
    done = []
    try:
        for source, target in moves:
            source.replace(target)
            done.append((source, target))
    except BaseException:
        for source, target in reversed(done):
            target.replace(source)
        raise

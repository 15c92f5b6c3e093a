"""Downloads kept on disk up to a size cap, shared by threads and processes."""

import hashlib
import logging
import os
import re
import threading
import uuid
from contextlib import suppress
from functools import cache
from pathlib import Path

from .environment import cache_bytes, cache_folder

log = logging.getLogger(__name__)

_OUR_FILES = re.compile(r"[0-9a-f]{64}(\.[0-9a-f]{32})?")
_DIGEST_BYTES = 32


class Cache:
    """Files are named by a hash of their key, so no reply can choose where we write."""

    def __init__(self) -> None:
        self._folder = cache_folder()
        self._cap = cache_bytes()
        self._lock = threading.Lock()
        self._room = 0
        self._warn_once = cache(log.warning)

    def get(self, key: str) -> bytes | None:
        if not self._cap:
            return None
        path = self._path(key)
        try:
            stored = path.read_bytes()
            os.utime(path)
        except OSError:
            return None
        digest, content = stored[:_DIGEST_BYTES], stored[_DIGEST_BYTES:]
        # A power cut can leave a file that has its name but not yet its content.
        return content if hashlib.sha256(content).digest() == digest else None

    def put(self, key: str, content: bytes) -> None:
        """Keep the content if there is room; a scan does not depend on it."""
        stored = hashlib.sha256(content).digest() + content
        if len(stored) > self._cap:
            return
        path = self._path(key)
        partial = path.with_suffix(f".{uuid.uuid4().hex}")
        try:
            with self._lock:
                self._make_room(len(stored))
                partial.write_bytes(stored)
                _replace(partial, path)
        except OSError:
            with suppress(OSError):
                partial.unlink()
            self._warn_once("Downloads cannot be kept in %s; check its disk.", self._folder)

    def _path(self, key: str) -> Path:
        return self._folder / hashlib.sha256(key.encode(errors="replace")).hexdigest()

    def _make_room(self, size: int) -> None:
        """Drop the files longest unused. Takes a tenth of the cap at a time, to look seldom."""
        if size > self._room:
            self._room = max(size, self._cap // 10)
            self._folder.mkdir(parents=True, exist_ok=True)
            files = self._files()
            excess = sum(length for _, length, _ in files) + self._room - self._cap
            for _, length, path in sorted(files):
                if excess <= 0:
                    break
                with suppress(OSError):  # Another process has it open, or has dropped it.
                    path.unlink()
                    excess -= length
        self._room -= size

    def _files(self) -> list[tuple[int, int, Path]]:
        files = []
        with os.scandir(self._folder) as entries:
            for entry in entries:
                if _OUR_FILES.fullmatch(entry.name):
                    with suppress(OSError):
                        status = entry.stat()
                        files.append((status.st_mtime_ns, status.st_size, Path(entry.path)))
        return files


def _replace(partial: Path, path: Path) -> None:
    try:
        partial.replace(path)
    except PermissionError:
        # The folder took the new file, so this is Windows: another reader holds the old one.
        partial.unlink()

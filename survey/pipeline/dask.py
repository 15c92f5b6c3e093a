"""Reads panoramas on a Dask cluster. Only the machine that started the scan touches the survey."""

import logging
import threading
import uuid
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from functools import lru_cache, partial

from ...errors import InputError, ModelError, ServiceError
from ...imagery.source import Panorama, Source
from ...imagery.sources import Imagery
from ...model.records import Finder
from .options import Model
from .pool import completed
from .read import Outcome, Reader, decode, download, read

_CONNECT_S = 10
_AHEAD_PER_THREAD = 4

_MODEL_LOCK = threading.Lock()

logger = logging.getLogger(__name__)


@contextmanager
def cluster_reader(address: str, imagery: Imagery, model: Model) -> Iterator[Reader]:
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise InputError(
            "--scheduler needs Dask; install it with: pip install distributed"
        ) from None
    try:
        client = Client(address, timeout=_CONNECT_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ServiceError(
            f"No Dask scheduler answers at {address}; check the address, or leave --scheduler out."
        ) from error
    work = partial(_read, uuid.uuid4().hex, imagery.anywhere(), model, model.info().fingerprint)

    def reader(panoramas: Sequence[Panorama]) -> Iterator[Outcome]:
        threads = sum(client.nthreads().values())
        if not threads:
            logger.warning("The Dask cluster has no workers yet; the scan waits for one.")
        ahead = _AHEAD_PER_THREAD * max(threads, 8)
        try:
            for outcomes in completed(
                client.get_executor(pure=False), work, panoramas, ahead=ahead
            ):
                yield from outcomes
        except (CancelledError, KilledWorker) as error:
            raise ServiceError(
                "The Dask scheduler was lost, or its workers keep dying; see their logs, "
                "then run the same command to go on."
            ) from error

    with client:
        yield reader


def _read(scan: str, imagery: Imagery, model: Model, fingerprint: str, what: Panorama) -> Outcome:
    with _MODEL_LOCK:
        source, finder = _tools(scan, imagery, model)
    if finder.info.fingerprint != fingerprint:
        raise ModelError("A Dask worker has another model; install the same RampGap on all.")
    decoded = decode(finder, download(source, finder, what))
    with _MODEL_LOCK:
        return next(read(finder, [decoded]))


@lru_cache(maxsize=2)
def _tools(scan: str, imagery: Imagery, model: Model) -> tuple[Source, Finder]:
    """Made once for each scan and worker. A token comes from the worker's own environment."""
    return imagery.open(), model.load()

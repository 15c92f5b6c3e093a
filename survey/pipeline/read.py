"""One panorama's way from the source to the survey: download, decode, read, store."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import chain

import pandas as pd

from ...errors import ImageError, ServiceError
from ...imagery.source import Panorama, Source
from ...model.records import Finder, ModelInfo, Prepared, Reading
from ...vocabulary import CURB
from ..evidence import Band, compress_band, store_pictures
from ..store.file import Survey
from ..store.panoramas import FAILED, READ, UNUSABLE
from .checks import is_twin_fisheye
from .options import Model
from .pool import completed

NOTHING_TO_JUDGE = "It shows no curb or roadside that can be judged."

_BATCH = 4
_DECODERS = 2
"""Many threads wait for downloads, but a picture takes ten times the memory once it is decoded."""


@dataclass(frozen=True)
class Failure:
    panorama: str
    state: str
    problem: str


@dataclass(frozen=True)
class Success:
    panorama: str
    reading: Reading
    band: Band


@dataclass(frozen=True)
class _Download:
    panorama: Panorama
    picture: bytes


@dataclass(frozen=True)
class _Ready:
    panorama: str
    prepared: Prepared
    band: Band


Outcome = Success | Failure
Reader = Callable[[Sequence[Panorama]], Iterator[Outcome]]


def download(source: Source, finder: Finder, panorama: Panorama) -> _Download | Failure:
    try:
        return _Download(panorama, source.fetch(panorama, finder.info.image_width))
    except ServiceError as error:
        return Failure(panorama.panorama, FAILED, str(error))
    except ImageError as error:
        return Failure(panorama.panorama, UNUSABLE, str(error))


def decode(finder: Finder, downloaded: _Download | Failure) -> _Ready | Failure:
    if isinstance(downloaded, Failure):
        return downloaded
    panorama = downloaded.panorama
    try:
        prepared = _prepare(finder, downloaded.picture, panorama)
    except ImageError as error:
        return Failure(panorama.panorama, UNUSABLE, f"{panorama.panorama}: {error}")
    band = prepared.band
    if is_twin_fisheye(band, prepared.band_extent):
        problem = "holds two fisheye circles; stitch it with the camera's software first."
        return Failure(panorama.panorama, UNUSABLE, f"{panorama.panorama} {problem}")
    return _Ready(panorama.panorama, prepared, compress_band(band, prepared.band_extent))


def _prepare(finder: Finder, picture: bytes, panorama: Panorama) -> Prepared:
    if panorama.hfov is None:
        return finder.prepare(picture, panorama.extent)
    return finder.prepare_flat(picture, panorama.hfov, panorama.pitch or 0.0, panorama.roll or 0.0)


def read(finder: Finder, pictures: Sequence[_Ready | Failure]) -> Iterator[Outcome]:
    yield from (each for each in pictures if isinstance(each, Failure))
    decoded = [each for each in pictures if isinstance(each, _Ready)]
    readings = finder.read([each.prepared for each in decoded]) if decoded else []
    for each, reading in zip(decoded, readings, strict=True):
        yield Success(each.panorama, reading, each.band)


@dataclass
class LocalReader:
    """Threads download and decode the next panoramas while the model reads in the calling one."""

    source: Source
    pool: Executor
    model: Model

    @cached_property
    def _finder(self) -> Finder:
        return self.model.load()

    def __call__(self, panoramas: Sequence[Panorama]) -> Iterator[Outcome]:
        finder = self._finder
        batches = completed(self.pool, partial(download, self.source, finder), panoramas)
        downloads, work = chain.from_iterable(batches), partial(decode, finder)
        with ThreadPoolExecutor(_DECODERS) as decoders:
            for pictures in completed(decoders, work, downloads, ahead=_BATCH, batch=_BATCH):
                yield from read(finder, pictures)


def _rows(reading: Reading) -> pd.DataFrame:
    rows = [
        (
            seen.x,
            seen.y,
            seen.label,
            seen.score,
            seen.context,
            seen.appearance.astype("<f2").tobytes(),
        )
        for seen in reading.sightings
    ]
    return pd.DataFrame(rows, columns=["x", "y", "label", "score", "context", "appearance"])


def store(survey: Survey, outcome: Outcome, model: ModelInfo) -> None:
    """One transaction for each panorama: whenever a scan stops, it is either done or untouched."""
    with survey.transaction():
        if isinstance(outcome, Failure):
            # What an earlier model saw is better than nothing.
            survey.query(
                "UPDATE panoramas SET problem = ?, state = iif(state = ?, state, ?) WHERE id = ?",
                outcome.problem,
                READ,
                outcome.state,
                outcome.panorama,
            )
            return
        survey.delete("sightings", panorama=outcome.panorama)
        survey.upsert("sightings", _rows(outcome.reading).assign(panorama=outcome.panorama))
        store_pictures(survey, outcome.panorama, outcome.band, outcome.reading)
        # A model that marks plain curb says something of every street that it can make out.
        flagged = any(seen.flagged for seen in outcome.reading.sightings)
        problem = NOTHING_TO_JUDGE if CURB in model.thresholds and not flagged else None
        row = {"id": outcome.panorama, "state": READ, "model": model.fingerprint}
        survey.put("panoramas", row | {"problem": problem})

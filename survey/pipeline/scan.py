"""The main job: places, panoramas, sightings, findings.

The survey file doubles as the record of work done. Every run plans from the start, as if it were
the first, and skips what the file already holds; that is all there is to resuming.
"""

import logging
from collections import Counter
from collections.abc import Collection
from concurrent.futures import Executor
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path

import pandas as pd

from ...errors import InputError
from ...geo.arrays import pairs_between
from ...geo.frame import LocalFrame
from ...geo.locate import LocateSettings
from ...geo.places.places import Places
from ...geo.places.views import REACH_M
from ...imagery.folder.folder import FolderSource
from ...imagery.headings.check import warn_of_overruled
from ...imagery.source import Panorama, Source
from ...imagery.sources import Imagery
from ...model.records import ModelInfo
from ...progress import Progress, silent
from ...results import Summary
from ..store.file import Survey
from ..store.findings import summarise, write_layers
from ..store.lock import open_for_scan
from ..store.panoramas import FAILED, READ, as_frame, claim_photos, enlist, mark_used
from ..store.places import PlacesInput, add_places, load_places
from .checks import refuse_far_pictures
from .crops import keep_sharp_crops
from .headings import correct_headings
from .options import Model
from .pool import threads_for
from .read import NOTHING_TO_JUDGE, Failure, LocalReader, Reader, store
from .resume import remember, remember_model, resumed, stored_model, stored_settings
from .search import FIRST_VIEWS, VIEWS_IN_DOUBT, choose, search
from .tiles import fuse, geo_kept_quiet

_NAMED_PROBLEMS = 10

logger = logging.getLogger(__name__)


def scan(
    places: PlacesInput | None,
    imagery: Imagery,
    out: Path | str,
    *,
    layer: str | None = None,
    model: Model | None = None,
    settings: LocateSettings | None = None,
    refresh: bool = False,
    scheduler: str | None = None,
    overpass_url: str | None = None,
    progress: Progress = silent,
) -> Summary:
    """Find the missing ramps at some places, and write them to a survey.

    places: street lines, intersection points, an area or a survey, as a file or a GeoDataFrame;
        None scans wherever a folder's photos were taken.
    imagery: where the pictures come from.
    out: the GeoPackage to make, resume or add to.
    layer: which layer holds the places, in a file that has several.
    model: what reads the pictures; if left out, the survey's own, or else the shipped model.
    settings: the threshold, and the camera height and cluster distance in meters; the survey's
        own if left out.
    refresh: ask a service again, for pictures added since the last scan.
    scheduler: the address of a Dask cluster on which to read the pictures.
    overpass_url: the Overpass server that supplies an area's streets.
    progress: called with the stage, the steps done and the steps in all; it may raise to cancel.

    Returns what the survey now holds. Failed searches and downloads do not raise:
    `Summary.failed` counts them, and the same call tries them again.
    """
    model = model or stored_model(out)
    info = model.info()
    imagery, settings = resumed(imagery, out), settings or stored_settings(out)
    with ExitStack() as stack:
        source = imagery.open(progress)
        pool = stack.enter_context(threads_for(source))
        photos = list_photos(source, places)
        given = load_places(places, layer, overpass_url)
        refuse_far_pictures(as_frame(photos), given.places)
        reader: Reader = LocalReader(source, pool, model)
        if scheduler:
            from .dask import cluster_reader

            reader = stack.enter_context(cluster_reader(scheduler, imagery, model))
        survey = stack.enter_context(open_for_scan(out))
        run = _Run(survey, add_places(survey, given), imagery, info, reader, progress)
        del given, photos  # The survey has them now, and a scan is long.
        run.record_source(source)
        remember(survey, settings)
        remember_model(survey, model)
        if places is None:
            run.read(list_photos(source, places), "Reading pictures")
        else:
            run.cover_corners(source, pool, refresh)
        summary = run.finish(settings)
        keep_sharp_crops(survey, imagery.collection, source, pool, progress)
        return summary


def list_photos(source: Source, places: PlacesInput | None) -> list[Panorama]:
    """A folder's panoramas with a heading. A service cannot list its own, so it needs places."""
    if isinstance(source, FolderSource):
        return [each for each in source.panoramas() if each.heading is not None]
    if places is None:
        raise InputError(
            "An imagery service needs places to look at; "
            "give a layer of intersections, streets or an area."
        )
    return []


@dataclass
class _Run:
    survey: Survey
    places: Places
    imagery: Imagery
    info: ModelInfo
    reader: Reader
    progress: Progress
    wanted: list[str] = field(default_factory=list)
    available: pd.DataFrame | None = None
    failed_searches: dict[str, str] = field(default_factory=dict)
    failures: list[Failure] = field(default_factory=list)

    def record_source(self, source: Source) -> None:
        sources = self.survey.setting("sources", {})
        sources.pop(self.imagery.collection, None)  # So that the latest comes last.
        sources[self.imagery.collection] = self.imagery.to_setting()
        self.survey.set_setting("sources", sources)
        if isinstance(source, FolderSource):
            claim_photos(self.survey, source, self.imagery.collection)

    def cover_corners(self, source: Source, pool: Executor, refresh: bool) -> None:
        junctions = self.places.intersections
        self.failed_searches = search(
            self.survey, self.imagery, source, pool, junctions, refresh, self.progress
        )
        first = choose(self.survey, self.places.corners, FIRST_VIEWS)
        self.available = first.available
        if not first.panoramas and not self.failed_searches:
            logger.warning(
                "The source has no picture near these places; check their position and the "
                "dates, or try another source."
            )
        self.read(first.panoramas, "Reading pictures")
        self._correct_headings(source)

        # Doubt goes by the model's own thresholds, so that the user's need no further inference.
        own = LocateSettings(thresholds=self.info.thresholds)
        with geo_kept_quiet(logging.ERROR):
            corners = fuse(
                self.survey, self.places, own, only=self.wanted, unread=self.available
            ).corners
        lost = [each.panorama for each in self.failures] + self._not_judged()
        in_doubt = corners[corners["in_doubt"]]
        further = choose(self.survey, in_doubt, VIEWS_IN_DOUBT, self.wanted, without=lost)
        self.read(further.panoramas, "Reading further views of doubtful corners")
        warn_of_overruled(self._correct_headings(source))

    def _correct_headings(self, source: Source) -> list[str]:
        if isinstance(source, FolderSource):
            return []
        corners, width = self.places.corners, self.info.image_width
        return correct_headings(self.survey, source, corners, self.wanted, width, self.progress)

    def read(self, panoramas: list[Panorama], stage: str) -> None:
        ids = [each.panorama for each in panoramas]
        self.wanted += ids
        enlist(self.survey, panoramas, self.imagery.collection)
        read = self.survey.read(
            "panoramas", ["id"], id=ids, state=READ, model=self.info.fingerprint
        )
        done = set(read["id"])
        to_do = [each for each in panoramas if each.panorama not in done]
        if not to_do:
            return
        self.progress(stage, len(done), len(ids))
        for number, outcome in enumerate(self.reader(to_do), len(done) + 1):
            store(self.survey, outcome, self.info)
            if isinstance(outcome, Failure):
                self.failures.append(outcome)
            self.progress(stage, number, len(ids))

    def finish(self, settings: LocateSettings) -> Summary:
        self._report_problems()
        not_fetched = [each.panorama for each in self.failures if each.state == FAILED]
        failed = len(not_fetched) + len(self.failed_searches)
        self.progress("Placing the findings", 0, 1)
        # After a failure, the views of an earlier run may be all that a corner has.
        mark_used(self.survey, self.wanted, self.imagery.collection, only=not failed)
        settings = replace(settings, thresholds={**self.info.thresholds, **settings.thresholds})
        unseen = self.failed_searches.keys() | self._intersections_near(not_fetched)
        located = fuse(self.survey, self.places, settings, unread=self.available, failed=unseen)
        with self.survey.transaction():
            write_layers(self.survey, located, settings)
            self.survey.set_setting(
                "model", vars(self.info) | {"thresholds": dict(self.info.thresholds)}
            )
        self.progress("Placing the findings", 1, 1)
        self._mention_other_models()
        return summarise(self.survey, failed)

    def _not_judged(self) -> list[str]:
        rows = self.survey.read("panoramas", ["id"], id=self.wanted, problem=NOTHING_TO_JUDGE)
        return sorted(rows["id"])

    def _intersections_near(self, panoramas: Collection[str]) -> set[str]:
        junctions = self.places.intersections
        if not panoramas or junctions.empty:
            return set()
        cameras = self.survey.read("panoramas", ["geometry"], id=panoramas)
        frame, reach = LocalFrame.around(junctions), junctions["radius_m"].to_numpy() + REACH_M
        near, _, distance = pairs_between(
            frame.points(junctions), frame.points(cameras), reach.max()
        )
        return set(junctions["id"].iloc[near[distance <= reach[near]]])

    def _report_problems(self) -> None:
        downloads = [each.problem for each in self.failures if each.state == FAILED]
        for what, problems in ("Searches", self.failed_searches.values()), ("Downloads", downloads):
            for problem, count in Counter(problems).most_common(_NAMED_PROBLEMS):
                logger.warning("%s that failed: %d. %s", what, count, problem)
        unusable = [each for each in self.failures if each.state != FAILED]
        for each in unusable[:_NAMED_PROBLEMS]:
            logger.warning(each.problem)
        if more := unusable[_NAMED_PROBLEMS:]:
            logger.warning("Skipped %d more; see `problem` in the layer of pictures.", len(more))
        if blank := self._not_judged():
            logger.warning(
                "%d of %d pictures show no curb or roadside that can be judged, and count for "
                "nothing: %s. They may be blurred, dark, covered or upside down; `problem` in the "
                "layer of pictures marks them all.",
                len(blank),
                len(self.wanted),
                ", ".join(blank[:_NAMED_PROBLEMS]),
            )

    def _mention_other_models(self) -> None:
        sql = "SELECT count(*) FROM panoramas WHERE used AND state = ? AND model IS NOT ?"
        if count := self.survey.query(sql, READ, self.info.fingerprint)[0][0]:
            logger.warning(
                "%d pictures keep what another model saw in them; scan their source again to "
                "use this one.",
                count,
            )

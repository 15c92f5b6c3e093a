"""From the survey's sightings to its map layers, keeping ids, fids and the reviewer's work."""

import logging
from datetime import UTC, datetime
from importlib.metadata import version

import geopandas as gpd
import pandas as pd

from ...geo.locate import LocateSettings
from ...geo.locate.clusters import find_clusters
from ...geo.locate.locate import Located
from ...results import Summary
from ...vocabulary import LACKING, STANDING, TO_BUILD
from . import tallies
from .file import Survey
from .log.lasting import with_survey_ids
from .panoramas import READ
from .verdicts import apply_verdicts, judged_ids

_COUNTED = {
    "intersections": "1",
    "corners": "1",
    "ramps": STANDING,
    "missing_ramps": TO_BUILD,
    "clusters": "1",
}
"""Which rows of each layer a summary counts."""

logger = logging.getLogger(__name__)


def write_layers(survey: Survey, located: Located, settings: LocateSettings) -> None:
    with survey.transaction():
        located = with_survey_ids(survey, located)
        for layer, found in ("ramps", located.ramps), ("missing_ramps", located.missing_ramps):
            where = {"found_lon": found.geometry.x, "found_lat": found.geometry.y}
            survey.query(f"UPDATE {layer} SET origin = 'earlier' WHERE origin = 'model'")  # nosec B608
            _sync(survey, layer, found.assign(origin="model", **where))
        _sync(survey, "corners", located.corners.assign(scanned_status=located.corners["status"]))
        _link_sightings(survey, located.support)
        poses = located.poses.set_index("panorama").add_prefix("pose_")
        survey.update("panoramas", poses.reset_index(names="id"))
        apply_verdicts(survey)
        _cluster(survey, settings.cluster_distance_m)
        tallies.refresh(survey)
        _record(survey, settings)
    if survey.setting("scheme") and survey.query("SELECT 1 FROM missing_ramps WHERE rank IS NULL"):
        logger.info("Some findings have no rank yet; prioritize again to include them.")


def summarise(survey: Survey, failed: int = 0) -> Summary:
    counts = {
        layer: survey.query(f"SELECT count(*) FROM {layer} WHERE {test}")[0][0]  # nosec B608
        for layer, test in _COUNTED.items()
    }
    read = survey.query("SELECT count(*) FROM panoramas WHERE used AND state = ?", READ)[0][0]
    statuses = survey.query("SELECT status, count(*) FROM corners GROUP BY status")
    return Summary(
        survey.path, **counts, panoramas=read, statuses=dict(map(tuple, statuses)), failed=failed
    )


def _sync(survey: Survey, layer: str, rows: gpd.GeoDataFrame) -> None:
    stored = set(survey.read(layer, ["id"])["id"])
    survey.delete(layer, id=stored - set(rows["id"].tolist()) - judged_ids(survey, layer))
    survey.upsert(layer, rows)


def _link_sightings(survey: Survey, support: pd.DataFrame) -> None:
    survey.query("UPDATE sightings SET finding = NULL WHERE finding IS NOT NULL")
    links = pd.DataFrame({"fid": support["sighting"], "finding": support["finding"]})
    survey.update("sightings", links.sort_values("fid"), key="fid")


def _cluster(survey: Survey, distance_m: float) -> None:
    """Verdicts take findings out of clusters, and add or move others."""
    tallies.refresh(survey)
    corners = survey.read("corners", ["id", "status", "geometry"])
    lacking = [row[0] for row in survey.query(f"SELECT id FROM missing_ramps WHERE {LACKING}")]  # nosec B608
    standing = survey.read("missing_ramps", ["id", "streets", "geometry"], id=lacking)
    clustering = find_clusters(standing, corners, distance_m)
    survey.query("UPDATE missing_ramps SET cluster = ''")
    survey.update("missing_ramps", standing[["id"]].assign(cluster=clustering.of_missing))
    survey.update(
        "corners",
        corners[["id"]].assign(cluster=clustering.of_corners, worth_visit=clustering.worth_visit),
    )
    survey.sync("clusters", clustering.clusters)


def _record(survey: Survey, settings: LocateSettings) -> None:
    survey.set_setting(
        "scan",
        {
            "finished": datetime.now(UTC).isoformat(timespec="seconds"),
            "rampgap": version("rampgap"),
            "threshold": settings.min_score,
            "cluster_distance_m": settings.cluster_distance_m,
            "camera_height_m": settings.camera_height_m,
            "tilt": settings.tilt,
        },
    )

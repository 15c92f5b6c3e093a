"""An inventory as labels: it says what each corner has, and the model's sightings say where."""

import numpy as np
import pandas as pd

from ...geo.arrays import Bools, Floats, Texts, length, match_one_to_one, nearest, pairs_between
from ...geo.projection import to_ground, to_pixel
from ...model.training.labels import BACKGROUND, NOT_MISSING, NOT_RAMP, UNSURE
from ...vocabulary import MISSING_RAMP, OCCLUSION, RAMP
from ..store.file import Survey
from .examples import CORNER, MARK_COLUMNS
from .listing import BARE, PARTLY, POSE, RAMPED, Listing, pose_of, positions
from .records import EXACT_M, IN_SIGHT_M

_SHARES = {BARE: 1.0, RAMPED: 2.0, PARTLY: 0.5}
"""Of the views. Bare corners are rare, and would be missed by an even draw."""
_FARTHEST_M = 20.0
_AT_CORNER_M = 10.0
_SAME_RAMP_M = 2.0
_OFF_THE_CORNER_M = 12.0
_FAINTEST = {RAMP: 0.05, MISSING_RAMP: 0.02, OCCLUSION: 0.5}
_CLEAR = {RAMP: 0.3, MISSING_RAMP: 0.1}
_LIKELY, _PLAIN = 0.5, 0.8
_RIVAL = 1 / 3
"""A gap that scores this much of its corner's best ramp casts doubt on it."""
_HIDDEN_M = 3.0


def inventory_marks(survey: Survey, listing: Listing) -> pd.DataFrame:
    """The corners to look at, chosen without regard to any model, and the marks around them."""
    seen = _sightings(survey, listing)
    hiding, seen = (seen[(seen["label"] == OCCLUSION) == which] for which in (True, False))
    records = listing.records.reset_index(names="record")
    records = records.merge(listing.views[["corner", "camera", "older"]])
    tolerance_m = max(_SAME_RAMP_M, 2 * listing.scatter_m)
    exact = listing.scatter_m <= EXACT_M
    # A loose record cannot vouch for a faint ramp, which may be any stretch of curb.
    ramps = seen[(seen["label"] == RAMP) & (exact | (seen["score"] >= _CLEAR[RAMP]))]
    record, sighting = _matched(records, ramps, tolerance_m)
    labels = _labels(seen, seen.index.isin(sighting), listing, tolerance_m)
    place = seen["finding"].fillna("corner " + seen["corner"].astype(str))
    marks = [seen.assign(label=labels, place=place)[labels != ""]]
    if exact:
        marks.append(_overlooked(records.drop(index=record), seen, hiding, listing))
    table = pd.concat([*marks, _corners_in_turn(listing)], ignore_index=True)
    table["lon"], table["lat"] = listing.frame.lonlat(positions(table))
    panorama = listing.cameras["id"].to_numpy()[table["camera"]]
    return table.assign(panorama=panorama, by_people=False)[MARK_COLUMNS]


def _corners_in_turn(listing: Listing) -> pd.DataFrame:
    """Ranked after the best view of each verdict, and before its second."""
    corners = listing.corners.loc[listing.views["corner"].unique()].sample(frac=1, random_state=0)
    turn = corners.groupby("listed").cumcount() / corners["listed"].map(_SHARES)
    views = listing.views.join(corners.assign(rank=(turn + 1) / (turn + 2)), on="corner")
    return _projected(views, listing).assign(label=CORNER, place=views["corner"].astype(object))


def _projected(points: pd.DataFrame, listing: Listing) -> pd.DataFrame:
    pose = pose_of(listing.cameras.iloc[points["camera"]])
    x, y = to_pixel(*listing.frame.lonlat(positions(points)), pose)
    return points.assign(x=x, y=y)


def _sightings(survey: Survey, listing: Listing) -> pd.DataFrame:
    """Each on the ground, with what is known of its corner in its picture."""
    cameras = listing.cameras.iloc[listing.views["camera"].unique()].reset_index(names="camera")
    columns = ["panorama", "x", "y", "label", "score", "finding"]
    seen = survey.read("sightings", columns, panorama=cameras["id"].tolist(), label=list(_FAINTEST))
    seen = seen[seen["score"] >= seen["label"].map(_FAINTEST)]
    seen = seen.merge(cameras[["id", "camera", *POSE]], left_on="panorama", right_on="id")
    ground = to_ground(seen["x"], seen["y"], pose_of(seen))
    near = ground.range_m <= _FARTHEST_M
    xy = listing.frame.xy(ground.lon[near], ground.lat[near])
    corner, _ = nearest(xy, positions(listing.corners), _AT_CORNER_M)
    seen = seen[near].assign(east=xy[:, 0], north=xy[:, 1], corner=corner)
    for label in RAMP, MISSING_RAMP:
        scores = seen["score"].where(seen["label"] == label, 0.0)
        seen[f"best_{label}"] = scores.groupby([seen["camera"], seen["corner"]]).transform("max")
    views = listing.views.join(listing.corners["listed"], on="corner")
    seen = seen.merge(views[["corner", "camera", "listed", "older"]], how="left")
    # The ramp may have been built since, unless its date says otherwise.
    disputed = (seen["best_missing_ramp"] > _RIVAL * seen["best_ramp"]) & ~seen["older"].eq(True)
    judged = [
        row["id"]
        for layer in ("ramps", "missing_ramps")
        for row in survey.query(f"SELECT id FROM {layer} WHERE verdict IS NOT NULL")  # nosec B608
    ]
    return seen.assign(disputed=disputed, judged=seen["finding"].isin(judged))


def _overlooked(
    records: pd.DataFrame, seen: pd.DataFrame, hiding: pd.DataFrame, listing: Listing
) -> pd.DataFrame:
    """Exact records with no sighting mark their own spot, unless the picture may show no ramp."""
    cameras = listing.cameras.iloc[records["camera"]]
    at = listing.frame.xy(cameras["pose_lon"], cameras["pose_lat"])
    records = records[length(positions(records) - at) <= IN_SIGHT_M]

    def beside(sightings: pd.DataFrame, meters: float) -> Bools:
        return nearest(_by_camera(records), _by_camera(sightings))[1] <= meters

    gaps = seen[seen["label"] == MISSING_RAMP]
    doubtful = beside(gaps, _SAME_RAMP_M) & ~records["older"]
    doubtful |= beside(gaps[gaps["judged"]], _SAME_RAMP_M) | beside(hiding, _HIDDEN_M)
    label, place = np.where(doubtful, UNSURE, RAMP), "record " + records["record"].astype(str)
    return _projected(records, listing).assign(label=label, place=place)


def _by_camera(points: pd.DataFrame) -> Floats:
    """Positions on the ground, stacked so that only those of one camera are near each other."""
    return points[["east", "north", "camera"]].to_numpy(float) * [1, 1, 1000]


def _matched(
    records: pd.DataFrame, ramps: pd.DataFrame, tolerance_m: float
) -> tuple[pd.Index, pd.Index]:
    """Each record takes the best ramp that a picture shows near it."""
    record, ramp, distance = pairs_between(_by_camera(records), _by_camera(ramps), tolerance_m)
    cost = distance / tolerance_m - 2 * ramps["score"].to_numpy(float)[ramp]
    kept = match_one_to_one(record, ramp, cost)
    return records.index[record[kept]], ramps.index[ramp[kept]]


def _labels(seen: pd.DataFrame, matched: Bools, listing: Listing, tolerance_m: float) -> Texts:
    """What each sighting teaches: the first that applies, or else nothing."""
    is_ramp, is_gap = seen["label"] == RAMP, seen["label"] == MISSING_RAMP
    bare, ramped = seen["listed"] == BARE, seen["listed"] == RAMPED
    score, best_ramp, best_gap = seen["score"], seen["best_ramp"], seen["best_missing_ramp"]
    from_record = nearest(positions(seen), positions(listing.records))[1]
    from_corner = nearest(positions(seen), positions(listing.corners))[1]
    cases = [
        (seen["judged"], ""),
        (bare & (best_ramp >= _PLAIN), UNSURE),  # The inventory has overlooked it.
        (bare & is_gap & (score >= np.minimum(best_gap, _CLEAR[MISSING_RAMP])), MISSING_RAMP),
        # What half looks like a ramp at a bare corner is the curb where one belongs.
        (bare & (best_gap == 0) & (score == best_ramp) & (score < _LIKELY), MISSING_RAMP),
        (bare & is_ramp, NOT_RAMP),
        (seen["listed"].notna() & seen["disputed"], UNSURE),
        (matched, RAMP),
        (ramped & is_gap, NOT_MISSING),
        (score >= _PLAIN, ""),
        (np.minimum(from_record, from_corner) > _OFF_THE_CORNER_M, BACKGROUND),
        (ramped & is_ramp & (from_record > 1.5 * tolerance_m), NOT_RAMP),
    ]
    return np.select([case for case, _ in cases], [label for _, label in cases], "")

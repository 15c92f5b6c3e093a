"""A survey's verdicts as labels."""

import pandas as pd

from ...model.training.labels import NOT_MISSING, NOT_RAMP, UNSURE
from ...vocabulary import MISSING_RAMP, RAMP, Layer
from ..evidence import views_of
from ..store.file import Survey
from ..store.geopackage import point_of
from ..store.log.entries import Place
from ..store.verdicts import VerdictLog
from .examples import MARK_COLUMNS

_TEACHES: dict[Layer, dict[str, str]] = {
    "missing_ramps": {"confirmed": MISSING_RAMP, "rejected": NOT_MISSING},
    "ramps": {"confirmed": RAMP, "replace": RAMP, "rejected": NOT_RAMP},
}
"""`not_required` is left out: it is often a matter of law or ownership, which no picture shows."""

_VIEWS = 2
_PROJECTED_WITHIN_M = 15.0


def verdict_marks(survey: Survey) -> pd.DataFrame:
    log, marks = VerdictLog(survey), []
    for layer, teaches in _TEACHES.items():
        for row in survey.query(f"SELECT * FROM {layer} WHERE verdict IS NOT NULL"):  # nosec B608
            history = log.history(Place(layer, row["id"]))
            judged = [entry["time"][:10] for entry in history if entry["verdict"]]
            if not judged:
                continue  # It stems from a verdict on a whole corner, so its spot is not known.
            lon, lat = point_of(row["geom"])
            moved = any(entry["action"] == "move" for entry in history)
            views = [
                view
                for view in views_of(survey, "" if moved else row["id"], lon, lat)
                if (view.score is not None or view.distance_m <= _PROJECTED_WITHIN_M)
                and (view.captured or "") <= judged[-1]  # A later picture may show a new ramp.
            ]
            # A view in which the model saw nothing may well be blocked.
            views = [view for view in views if view.score is not None] or views[:1]
            label = teaches.get(row["verdict"], UNSURE)
            marks += [
                (view.panorama, view.x, view.y, label, row["id"], lon, lat, rank, True)
                for rank, view in enumerate(views[:_VIEWS])
            ]
    return pd.DataFrame(marks, columns=MARK_COLUMNS)

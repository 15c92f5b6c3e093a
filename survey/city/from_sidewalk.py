"""A Project Sidewalk export of raw labels, on Mapillary or Panoramax images, as labels."""

import logging
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from ...errors import ImageError, InputError
from ...geo.io.cells import CellError, parse_numbers
from ...geo.io.layers import read_layer
from ...geo.io.tables import find_column
from ...imagery.source import Source
from ...imagery.sources import Imagery
from ...model.optics.decoding import PANORAMA_WIDTH
from ...model.training.labels import NOT_MISSING, NOT_RAMP, UNSURE
from ...vocabulary import MISSING_RAMP, RAMP
from ..evidence import Band
from ..pipeline.pool import completed, threads_for
from .examples import MARK_COLUMNS, Labels

_SOURCES = ("mapillary", "panoramax")
_RIGHT = {"curbramp": RAMP, "nocurbramp": MISSING_RAMP}
_WRONG = {"curbramp": NOT_RAMP, "nocurbramp": NOT_MISSING}
_TEXTS = ("label_type", "pano_source", "pano_id")
_PIXELS = ("pano_x", "pano_y", "pano_width", "pano_height")
_VOTES = ("agree_count", "disagree_count")
_ALIASES = {"agree_count": ["nAgree"], "disagree_count": ["nDisagree"]}
"""As Project Sidewalk's own Shapefiles have them."""
_CAMERA_WITHIN_M = 60.0

log = logging.getLogger(__name__)


def sidewalk_labels(path: Path | str, url: str | None = None) -> Labels:
    """`url` is the imagery service's, if not the public one."""
    rows = _read(Path(path))
    rows = rows[rows["label_type"].isin(list(_RIGHT)) & (rows[list(_PIXELS[2:])] > 0).all(axis=1)]
    usable = rows["pano_source"].isin(_SOURCES)
    if not usable.any():
        raise InputError(
            f"{Path(path).name} has no CurbRamp or NoCurbRamp label on a Mapillary or Panoramax "
            "image, and Google's may not be used; train from verdicts or an inventory instead."
        )
    if others := int((~usable).sum()):
        log.info(
            "%d labels are left out, as their images are not Mapillary's or Panoramax's.", others
        )
    rows = rows[usable]
    lead = rows["agree_count"].fillna(0) - rows["disagree_count"].fillna(0)
    # One dissenter makes a label doubtful; it takes two to make it a counter-example.
    labels = [rows["label_type"].map(table) for table in (_RIGHT, _WRONG)]
    marks = rows.assign(
        panorama=rows["pano_source"] + " " + rows["pano_id"],
        x=rows["pano_x"] / rows["pano_width"] % 1,
        y=rows["pano_y"] / rows["pano_height"],
        label=np.select([lead >= 0, lead <= -2], labels, UNSURE),
        place=rows.index.astype(str),
        rank=np.where(lead == 0, 1, 0),
        by_people=True,
    )[MARK_COLUMNS].dropna()
    services = " and ".join(sorted(set(rows["pano_source"].str.capitalize())))
    return Labels(marks, partial(_download, marks, url), f"Project Sidewalk labels on {services}")


def _read(path: Path) -> pd.DataFrame:
    layer = read_layer(path)
    middles = layer.geometry.representative_point()
    rows = pd.DataFrame({"lon": middles.x, "lat": middles.y})
    for name in (*_TEXTS, *_PIXELS, *_VOTES):
        # A Shapefile cuts names to ten letters, with or without their underscores.
        found = find_column(
            layer, name, name[:10], name.replace("_", "")[:10], *_ALIASES.get(name, ())
        )
        if found is None and name not in _VOTES:
            raise InputError(
                f"{path.name} has no column '{name}'; export Project Sidewalk's raw labels, "
                "not its clusters."
            )
        cells = layer[found] if found else pd.Series("", layer.index)
        cells = cells.astype("string").fillna("").astype(object).str.strip()
        try:
            rows[name] = cells.str.lower() if name in _TEXTS else parse_numbers(cells)
        except CellError as error:
            raise InputError(f"{path.name}, column '{found}': {error.problem}.") from None
    return rows


def _download(
    marks: pd.DataFrame, url: str | None, panoramas: Sequence[str]
) -> Iterator[tuple[str, Band]]:
    wanted = marks[marks["panorama"].isin(panoramas)].drop_duplicates("panorama")
    lost = 0
    for service, rows in wanted.groupby(wanted["panorama"].str.split().str[0]):
        source = Imagery(str(service), url).open()
        with threads_for(source) as pool:
            near = rows[["panorama", "lon", "lat"]].itertuples(index=False)
            for [(panorama, band)] in completed(pool, partial(_fetch, source), near):
                lost += band is None
                if band:
                    yield panorama, band
    if lost:
        log.warning("%d of %d labeled images are gone or damaged.", lost, len(wanted))


def _fetch(source: Source, label: tuple[str, float, float]) -> tuple[str, Band | None]:
    """The export says where the label is, but not where the service keeps its picture."""
    panorama, lon, lat = label
    for found in source.search(lon, lat, _CAMERA_WITHIN_M):
        if f"{found.source} {found.panorama}".lower() == panorama:
            try:
                return panorama, Band(source.fetch(found, PANORAMA_WIDTH), found.extent)
            except ImageError:
                break
    return panorama, None

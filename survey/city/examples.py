"""Labels on panoramas become small pictures to learn from, grouped into areas."""

import io
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from PIL import Image

from ...errors import InputError
from ...geo.arrays import Floats, Ints, length, pairs_between
from ...geo.frame import LocalFrame
from ...model.optics.cameras import Sphere
from ...model.optics.decoding import PANORAMA_WIDTH, decode_through
from ...model.records import WHOLE_SPHERE, Extent
from ...model.training.labels import UNSURE, LabelledPicture, Mark
from ...progress import Progress, silent
from ..evidence import Band

MARK_COLUMNS = ["panorama", "x", "y", "label", "place", "lon", "lat", "rank", "by_people"]
"""`place` names the thing on the ground, at `lon` and `lat`, which several panoramas may show.
Views of low `rank` are taken first; a mark with none teaches only in views taken for others.
Only marks `by_people` can judge a model: the rest were chosen among one model's sightings."""

CORNER = "corner"
"""In place of a label: the row teaches nothing, but asks for a view of that listed corner."""

AREAS = ("first", "second", "third")
FEWEST_SITES = 6

_WINDOW = 1 / 6
"""Of the whole turn: one tile of the backbone, which so reads a sixth of each panorama."""
_ROWS = (0.5 - 12 / 180, 0.5 + 54 / 180)
_SITE_M = 45.0

Fetch = Callable[[Sequence[str]], Iterable[tuple[str, Band]]]
"""Gives the pictures of those panoramas that can be had, in any order."""


@dataclass(frozen=True)
class Labels:
    marks: pd.DataFrame
    fetch: Fetch
    origin: str
    """Where labels and pictures came from, in words."""


@dataclass(frozen=True)
class Example:
    picture: LabelledPicture
    site: int
    """The intersection, or the like, that it shows."""
    area: str
    """Where it is scored. It is kept out of training for all of `picture.areas`."""
    judged: tuple[Mark, ...] = ()
    """Those of its marks that people made."""
    corner: int | None = None
    """The listed corner that it was taken for."""
    panorama: str = ""
    extent: Extent = WHOLE_SPHERE
    """Its place in that panorama. It may reach past the seam."""

    def to_panorama(self, x: float, y: float) -> tuple[float, float]:
        left, top, right, bottom = self.extent
        return (left + x * (right - left)) % 1, top + y * (bottom - top)


def cut_examples(labels: Labels, most: int, progress: Progress = silent) -> list[Example]:
    marks = labels.marks[labels.marks["y"].between(*_ROWS)]
    windows = _windows(marks, most)
    sites, areas, nearby = split_into_areas(windows["lon"], windows["lat"])
    of_panorama = windows.groupby("panorama").indices
    marked = marks[marks["panorama"].isin(list(of_panorama))].groupby("panorama")
    examples = {}
    for done, (panorama, band) in enumerate(labels.fetch(list(of_panorama))):
        progress("Gathering pictures", done, len(of_panorama))
        image = decode_through(band.jpeg, Sphere(band.extent), 0, PANORAMA_WIDTH)
        here = marked.get_group(panorama).query("label != @CORNER")
        for row in of_panorama[panorama]:
            middle = _within(band.extent, windows["middle"].iloc[row])
            jpeg, camera = _cut(image, band.extent, middle)
            picture = LabelledPicture(
                f"{panorama}, {windows['place'].iloc[row]} at {middle:.4f}",
                partial(bytes, jpeg),
                camera,
                _marks_in(here, middle, camera),
                nearby[row],
                complete=False,
            )
            _, top, _, bottom = camera.extent
            examples[row] = Example(
                picture,
                int(sites[row]),
                areas[row],
                _marks_in(here[here["by_people"]], middle, camera),
                windows["place"].iloc[row] if windows["label"].iloc[row] == CORNER else None,
                panorama,
                (middle - _WINDOW / 2, top, middle + _WINDOW / 2, bottom),
            )
    return [examples[row] for row in sorted(examples)]


def split_into_areas(
    lon: pd.Series, lat: pd.Series
) -> tuple[Ints, list[str], list[frozenset[str]]]:
    """Each position's site, its area, and the areas of all that a picture of it may show."""
    xy = LocalFrame(lon, lat).xy(lon, lat)
    sites = _sites(xy)
    sizes = np.bincount(sites)
    if len(sizes) < FEWEST_SITES:
        raise InputError(
            f"The labels lie at only {len(sizes)} intersections, too few to test a model where it "
            f"has not learned; label at least {FEWEST_SITES}."
        )
    # Three stretches of the city with about as many labels each.
    share = (sizes.cumsum() - sizes / 2) / len(xy)
    areas = [AREAS[int(part * len(AREAS))] for part in share[sites]]
    nearby: list[set[str]] = [set() for _ in xy]
    for this, that in zip(*pairs_between(xy, xy, _SITE_M)[:2], strict=True):
        nearby[this].add(areas[that])
    return sites, areas, list(map(frozenset, nearby))


def _sites(xy: Floats) -> Ints:
    """Numbered along the city's longer side."""
    sites = np.full(len(xy), -1)
    for first in np.argsort(xy[:, np.argmax(np.ptp(xy, axis=0))], kind="stable"):
        if sites[first] < 0:
            sites[(sites < 0) & (length(xy - xy[first]) <= _SITE_M)] = sites.max() + 1
    return sites


def _windows(marks: pd.DataFrame, most: int) -> pd.DataFrame:
    """Corners, and marks that no earlier window covers, each with the `middle` of its window."""
    rng = np.random.default_rng(0)
    asking = marks[(marks["label"] != UNSURE) & marks["rank"].notna()]
    asking = asking.sample(frac=1, random_state=rng).sort_values("rank", kind="stable")
    asking = asking.reset_index(drop=True)
    middles: dict[str, list[float]] = {}
    windows = {}
    for mark in asking.itertuples():
        earlier = middles.setdefault(mark.panorama, [])
        if mark.label == CORNER:  # Its ramps lie to either side, and must all be in view.
            windows[mark.Index] = mark.x
        elif all(abs(_turn(mark.x - middle)) > 0.4 * _WINDOW for middle in earlier):
            # Off center, or the model would learn to look at the middle.
            windows[mark.Index] = (mark.x + rng.uniform(-0.3, 0.3) * _WINDOW) % 1
        else:
            continue
        earlier.append(windows[mark.Index])
        if len(windows) == most:
            break
    return asking.loc[list(windows)].assign(middle=list(windows.values()))


def _within(extent: Extent, middle: float) -> float:
    """The nearest middle at which a window holds as much as it can of a flat or cropped picture."""
    left, _, right, _ = extent
    if Sphere(extent).wraps:
        return middle
    center, play = (left + right) / 2, max(right - left - _WINDOW, 0) / 2
    return center + float(np.clip(_turn(middle - center), -play, play))


def _cut(image: Image.Image, extent: Extent, middle: float) -> tuple[bytes, Sphere]:
    """The window, turned to face ahead so that it never lies on the seam."""
    left, top, right, bottom = extent
    across, down = round(image.width / (right - left)), image.height / (bottom - top)
    upper, lower = np.clip(np.round((np.array(_ROWS) - top) * down), 0, image.height).astype(int)
    window = Image.new("RGB", (round(_WINDOW * across), max(lower - upper, 1)), "grey")
    start = round((middle - _WINDOW / 2 - left) % 1 * across)
    for turn in 0, across:
        window.paste(image, (turn - start, -upper))
    window.save(file := io.BytesIO(), "JPEG", quality=95)
    upper_y, lower_y = top + upper / down, top + (upper + window.height) / down
    return file.getvalue(), Sphere((0.5 - _WINDOW / 2, upper_y, 0.5 + _WINDOW / 2, lower_y))


def _marks_in(marks: pd.DataFrame, middle: float, camera: Sphere) -> tuple[Mark, ...]:
    _, top, _, bottom = camera.extent
    placed = (
        Mark(0.5 + _turn(mark.x - middle) / _WINDOW, (mark.y - top) / (bottom - top), mark.label)
        for mark in marks.itertuples()
    )
    return tuple(mark for mark in placed if 0 <= mark.x <= 1 and 0 <= mark.y <= 1)


def _turn(share: float) -> float:
    return (share + 0.5) % 1 - 0.5

"""Boxes or points of any object in ordinary photos, from COCO, YOLO or CSV files."""

import json
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from ...errors import InputError
from ..pictures import Mark, Picture
from ..records import MISSING_RAMP, RAMP

_PHOTO_ENDINGS = (".jpg", ".jpeg", ".png", ".webp")

Marked = dict[Path, list[Mark]]
"""Each photo with its marks, labelled as its annotations name them."""


@dataclass(frozen=True)
class Annotations:
    object_name: str
    pictures: list[Picture]


def read_coco(path: Path, images: Path) -> Marked:
    try:
        coco = json.loads(path.read_bytes())
        names = {category["id"]: category["name"] for category in coco["categories"]}
        photos = {image["id"]: image for image in coco["images"]}
        marked: Marked = {images / photo["file_name"]: [] for photo in photos.values()}
        for box in coco["annotations"]:
            photo = photos[box["image_id"]]
            left, top, width, height = box["bbox"]
            across, down = photo["width"], photo["height"]
            middle = (left + width / 2) / across, (top + height / 2) / down
            mark = Mark(*middle, names[box["category_id"]], (width / across, height / down))
            marked[images / photo["file_name"]].append(mark)
    except (KeyError, TypeError, ValueError, ZeroDivisionError) as error:
        raise InputError(
            f"{path} is not a COCO file of boxes ({error!r}); export it again."
        ) from error
    return marked


def read_yolo(folder: Path) -> Marked:
    """Labels lie beside their photos, or in `labels` where the photos lie in `images`."""
    classes = next(folder.rglob("classes.txt"), None)
    names = classes.read_text("utf-8-sig").splitlines() if classes else []
    marked: Marked = {}
    for photo in sorted(p for p in folder.rglob("*") if p.suffix.lower() in _PHOTO_ENDINGS):
        parts = ("labels" if part == "images" else part for part in photo.relative_to(folder).parts)
        files = (place.with_suffix(".txt") for place in (folder.joinpath(*parts), photo))
        file = next((file for file in files if file.is_file()), None)
        lines = file.read_text("utf-8-sig").splitlines() if file else []
        try:
            marked[photo] = [_yolo_mark(line, names) for line in lines if line.strip()]
        except (ValueError, IndexError) as error:
            raise InputError(
                f"{file} has a line that is not a known class and x, y, width, height; mend it."
            ) from error
    return marked


def _yolo_mark(line: str, names: list[str]) -> Mark:
    number, x, y, width, height = line.split()
    label = names[int(number)].strip() if names else number
    return Mark(float(x), float(y), label, (float(width), float(height)))


def marks_of_table(table: pd.DataFrame, images: Path) -> Marked:
    """Columns `image`, `x`, `y`, `label` and, for boxes, `width` and `height`."""
    marked: Marked = defaultdict(list)
    for row in table.reindex(columns=["image", "x", "y", "label", "width", "height"]).itertuples():
        marks = marked[images / row.image]
        if pd.notna(row.x):
            size = (row.width, row.height) if pd.notna(row.width) else None
            marks.append(Mark(row.x, row.y, str(row.label), size))
    return marked


def annotations_of(marked: Marked, object_name: str | None) -> Annotations:
    """Keep one kind of object and, if any are marked as `missing_<object>`, its absences."""
    labels = {mark.label.casefold() for marks in marked.values() for mark in marks}
    kinds = sorted(label for label in labels if not label.startswith("missing_"))
    name = kinds[0] if object_name is None and len(kinds) == 1 else (object_name or "").casefold()
    if name not in kinds:
        raise InputError(
            f"Choose the object to learn with --object: {', '.join(kinds) or 'none is marked'}."
        )
    roles = {name: RAMP, f"missing_{name}": MISSING_RAMP}
    pictures = []
    for photo, marks in marked.items():
        if not photo.is_file():
            raise InputError(f"The photo {photo} does not exist; name its folder with --images.")
        if not all(0 <= mark.x <= 1 and 0 <= mark.y <= 1 for mark in marks):
            raise InputError(f"A mark lies outside {photo.name}; give x and y from 0 to 1.")
        kept = tuple(
            Mark(mark.x, mark.y, roles[mark.label.casefold()], mark.size)
            for mark in marks
            if mark.label.casefold() in roles
        )
        pictures.append(Picture(str(photo), photo.read_bytes, None, kept))
    return Annotations(name, pictures)

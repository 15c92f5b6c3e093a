"""Train on my city: from labels to a model file, and advice on whether to use it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import pandas as pd

from ...errors import InputError
from ...model.registry import check_new_model, model_path
from ...model.settings import read_settings
from ...model.training.labels import SETTLES, UNSURE
from ...progress import Progress, silent
from ...vocabulary import MISSING_RAMP, RAMP
from ..evidence import Band
from ..store.file import Survey
from ..store.places import add_places, load_places
from .examples import CORNER, Example, Labels, cut_examples
from .from_inventory import inventory_marks
from .from_sidewalk import sidewalk_labels
from .from_verdicts import verdict_marks
from .listing import read_listing
from .outcome import FEWEST_OF_A_KIND, TrainingOutcome
from .records import Inventory
from .rehearsal import Rehearsal

BACKBONE = "backbone"
FEWEST_LABELS = 40
PICTURES = 600


@dataclass(frozen=True)
class Gathered:
    examples: list[Example]
    places: int
    """How many are labeled."""
    origin: str
    rehearsal: Rehearsal | None = None


def train_on_city(
    out: Path | str,
    *,
    survey: Path | str | None = None,
    inventory: Inventory | None = None,
    sidewalk: Path | str | None = None,
    url: str | None = None,
    start: Path | str = "default",
    pictures: int = PICTURES,
    device: str | None = None,
    progress: Progress = silent,
) -> TrainingOutcome:
    """Learn from a survey's verdicts and an inventory of its area, or from Project Sidewalk.

    `start` is the model to improve on, or `backbone` for one that owes nothing to the shipped
    weights. At most `pictures` views are learned from. It saves the new model as `out`, and
    returns how it compares with the old in held-out areas.
    """
    out = Path(out)
    check_new_model(out)
    old_path = model_path("default" if start == BACKBONE else start)
    settings = read_settings(old_path)
    if settings.plain_width or settings.context != "default":
        raise InputError(f"{start} is no street model of the default form; start from another.")
    given = gather(survey, inventory, sidewalk, url, pictures, progress)
    examples, origin = given.examples, given.origin

    from ...model.networks.weights_file import load_model
    from .trial import run_trial

    afresh = start == BACKBONE
    trial = run_trial(
        examples,
        load_model(old_path),
        rehearsal=given.rehearsal,
        afresh=afresh,
        device=device,
        progress=progress,
    )
    trained_on = origin if afresh else f"{settings.trained_on.rstrip('.')}; then {origin}"
    named = replace(trial.model.settings, name=out.stem, trained_on=trained_on)
    check_new_model(out)
    replace(trial.model, settings=named).save(out)
    return TrainingOutcome(
        out, given.places, len(examples), trial.comparisons, afresh, trial.corners
    )


def gather(
    survey: Path | str | None,
    inventory: Inventory | None = None,
    sidewalk: Path | str | None = None,
    url: str | None = None,
    pictures: int = PICTURES,
    progress: Progress = silent,
) -> Gathered:
    """The examples to learn from. Raises InputError if they are too few, or all of one kind."""
    if sidewalk and not (survey or inventory):
        return _examples(sidewalk_labels(sidewalk, url), pictures, progress)
    if sidewalk or not survey:
        raise InputError(
            "Give either a survey, with or without an inventory, or a Project Sidewalk export."
        )
    with Survey.open(survey) as opened:
        found, rehearsal = {"verdicts": verdict_marks(opened)}, None
        if inventory:
            listing = read_listing(opened, inventory)
            found["a ramp inventory"] = inventory_marks(opened, listing)
            rehearsal = Rehearsal(listing, add_places(opened, load_places(None)))
        given = {name: marks for name, marks in found.items() if len(marks)} or found
        sources = " and ".join(
            sorted(set(opened.read("panoramas", ["source"], used=True)["source"]))
        )
        origin = f"{' and '.join(given)} on the pictures of {opened.path.name} ({sources})"
        marks = pd.concat(given.values(), ignore_index=True)
        labels = Labels(marks, partial(_stored, opened), origin)
        return replace(_examples(labels, pictures, progress), rehearsal=rehearsal)


def _examples(labels: Labels, pictures: int, progress: Progress) -> Gathered:
    taught = labels.marks[~labels.marks["label"].isin([UNSURE, CORNER])]
    places, listed = taught.drop_duplicates(["place", "label"]), not taught["by_people"].all()
    _check_enough(places["label"].tolist(), listed)
    examples = cut_examples(labels, pictures, progress)
    # Pictures may be gone, and a limit may have left too little.
    shown = [mark.label for one in examples for mark in one.picture.marks if mark.label != UNSURE]
    _check_enough(shown, listed)
    return Gathered(examples, len(places), labels.origin)


def _check_enough(labels: Sequence[str], listed: bool) -> None:
    if len(labels) < FEWEST_LABELS:
        raise InputError(
            f"Only {len(labels)} labels can be seen in a picture, and training needs "
            f"{FEWEST_LABELS}; confirm or reject more findings, or label a larger area."
        )
    for kind in RAMP, MISSING_RAMP:
        against = sum(kind in SETTLES[label] and label != kind for label in labels)
        contrasted = against >= FEWEST_OF_A_KIND or (listed and kind == RAMP)
        if labels.count(kind) >= FEWEST_OF_A_KIND and contrasted:
            return
    raise InputError(
        f"Nearly all {len(labels)} labels are of one kind, which shows no difference to learn; "
        f"training needs {FEWEST_OF_A_KIND} confirmed and {FEWEST_OF_A_KIND} rejected findings, "
        "or as many ramps and missing ramps."
    )


def _stored(survey: Survey, panoramas: Sequence[str]) -> Iterator[tuple[str, Band]]:
    sql = "SELECT jpeg, band_left, band_top, band_right, band_bottom FROM pictures WHERE id = ?"
    for panorama in panoramas:
        for jpeg, left, top, right, bottom in survey.query(sql, panorama):
            yield panorama, Band(jpeg, (left, top, right, bottom))

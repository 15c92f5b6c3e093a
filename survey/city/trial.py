"""Trains a model, and tries it against the old one in areas that it has not learned from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...errors import InputError
from ...model.evaluation.scoring import Matches, match, resample_sites
from ...model.networks.proof import proven_device
from ...model.networks.weights_file import TrainedModel
from ...model.records import Sighting
from ...model.settings import POINTS, Settings
from ...model.training.context.siamese import Schedule
from ...model.training.detector import DetectorSchedule
from ...model.training.folds import CrossValidation, HeldOut
from ...model.training.labels import SETTLES, UNSURE, LabelledPicture
from ...model.training.trainer import Recipe, Trainer
from ...progress import Progress, silent
from ...vocabulary import MISSING_RAMP, RAMP
from .examples import AREAS, Example
from .outcome import FEWEST_OF_A_KIND, CornerComparison, ModelComparison
from .rehearsal import Rehearsal

GENTLY = Recipe(
    copies=2,
    background_copies=2,
    negatives=1,
    detector=DetectorSchedule(steps=100, learning_rate=3e-4),
    context=Schedule(epochs=1, samples=800, learning_rate=3e-4, mined=0),
)
"""For scattered labels, such as verdicts, on which longer training made the model worse."""
FURTHER = Recipe(
    copies=1,
    background_copies=1,
    more_if_missing=2,
    most_masked=150,
    negatives=1,
    detector=DetectorSchedule(steps=400, learning_rate=1e-3),
    context=Schedule(epochs=1, samples=2400, learning_rate=1e-3, mined=0),
)
"""For an inventory, whose ramps are many and whose missing ramps are few."""
AFRESH = replace(
    GENTLY,
    negatives=3,
    detector=DetectorSchedule(steps=600),
    context=Schedule(epochs=1, samples=8000, mined=0),
)


@dataclass(frozen=True)
class Trial:
    model: TrainedModel
    """Trained on every area."""
    comparisons: list[ModelComparison]
    corners: CornerComparison | None


def run_trial(
    examples: Sequence[Example],
    old: TrainedModel,
    *,
    rehearsal: Rehearsal | None = None,
    afresh: bool = False,
    device: str | None = None,
    progress: Progress = silent,
) -> Trial:
    """With `afresh`, nothing of `old` goes into the new model.

    A `rehearsal` compares the two at an inventory's corners, and sets the new one's thresholds.
    """
    pictures = [example.picture for example in examples]
    for area in AREAS:
        _check_enough_beyond(area, pictures)
    settings = _fresh_settings(old.settings, pictures) if afresh else old.settings
    further = FURTHER if rehearsal else GENTLY
    start, recipe = (None, AFRESH) if afresh else (old, further)
    gate = None if afresh else old.networks.gate
    trainer = Trainer(pictures, settings, recipe, proven_device(device), progress, gate=gate)
    folds = CrossValidation(trainer, [frozenset({area}) for area in AREAS], pictures, start=start)
    if afresh:  # The old model may read other features than the trainer holds.
        read = HeldOut.by(old, pictures, trainer.device, progress)
    else:
        read = folds.read([old] * len(AREAS), pictures)
    before, after = read.findings(old.settings), folds.held_out.findings(settings)
    model, corners = folds.fit_all(), None
    if rehearsal:
        progress("Comparing the models", 0, 1)
        corners, thresholds = rehearsal.compare(
            examples, before, old.settings.thresholds, after, settings.thresholds
        )
        model = replace(model, settings=replace(model.settings, thresholds=thresholds))
    return Trial(model, compare(examples, before, after), corners)


def compare(
    examples: Sequence[Example],
    before: Sequence[Sequence[Sighting]],
    after: Sequence[Sequence[Sighting]],
) -> list[ModelComparison]:
    """For each label that people gave often enough. The interval resamples whole sites."""
    draws = resample_sites([example.site for example in examples], 400)
    areas = np.array([[example.area == area for example in examples] for area in AREAS], float)
    comparisons = []
    for label in MISSING_RAMP, RAMP:
        pictures = [_as_evidence_of(label, example) for example in examples]
        old, new = match(pictures, before, label), match(pictures, after, label)
        if old.labels.sum() >= FEWEST_OF_A_KIND:
            gains = [_ap(new, areas * draw) - _ap(old, areas * draw) for draw in draws]
            low, high = np.quantile(gains, [0.05, 0.95]).tolist()
            comparisons.append(ModelComparison(label, _ap(old, areas), _ap(new, areas), low, high))
    return comparisons


def _ap(matches: Matches, areas: np.ndarray) -> float:
    """The mean over areas, by their labels. Each row of `areas` weighs the pictures of one.

    Each area has a model of its own, and one that was spared the area richest in labels scores
    everything lower; ranked together, their findings would make any new model look worse.
    """
    labels = areas @ matches.labels
    return float(labels @ [matches.figures(area)["ap"] for area in areas] / max(labels.sum(), 1))


def _as_evidence_of(label: str, example: Example) -> LabelledPicture:
    """A rejected missing ramp, say, tells nothing of whether a ramp is there."""
    marks = tuple(
        mark if label in SETTLES.get(mark.label, ()) else replace(mark, label=UNSURE)
        for mark in example.judged
    )
    return replace(example.picture, marks=marks, complete=False)


def _fresh_settings(old: Settings, pictures: Sequence[LabelledPicture]) -> Settings:
    fresh = Settings(old.name, "", band=old.band, layers=old.layers, labels=POINTS)
    if any(mark.label == MISSING_RAMP for picture in pictures for mark in picture.marks):
        return fresh
    return replace(fresh, direct_share=0.0)  # Missing is then context and no ramp, nothing else.


def _check_enough_beyond(area: str, pictures: Sequence[LabelledPicture]) -> None:
    marks = [mark for picture in pictures if area not in picture.areas for mark in picture.marks]
    if sum(mark.label in (RAMP, MISSING_RAMP) for mark in marks) < FEWEST_OF_A_KIND / 2:
        raise InputError(
            "Nearly all the labeled ramps and missing ramps are in one part of the city, so a "
            "model cannot be tested where it has not learned; label some elsewhere."
        )

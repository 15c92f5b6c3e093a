"""Training the detector: a heat map for each label, with a bump at every mark."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from ...progress import Progress, silent
from ..band import CELL
from ..devices import Device
from ..heads import Head
from ..pictures import SETTLES, UNSURE
from ..settings import DETECTED
from .learners import window
from .scenes import Scene, Spot

_WINDOW = (12, 18)
_BATCH = 16
_MARKED_SHARE = 0.4
_BUMP_CELLS = 1.2
_UNMARKED_WEIGHT = 0.2
"""Of the unmarked ground in a picture that is not completely labelled."""


@dataclass(frozen=True)
class DetectorSchedule:
    steps: int = 2000
    learning_rate: float = 2e-3


def train_detector(
    detector: Head,
    features: Mapping[Scene, Tensor],
    scenes: Sequence[Scene],
    schedule: DetectorSchedule,
    device: Device,
    progress: Progress = silent,
) -> None:
    """Train in place. Where labels are incomplete, it is held to what it said at the start."""
    random = np.random.default_rng(0)
    start = copy.deepcopy(detector).eval()
    lessons = {scene: _lesson(scene, features[scene], start, device) for scene in scenes}
    marked = [(scene, spot) for scene in scenes for spot in scene.spots if spot.label in SETTLES]
    optimiser = torch.optim.AdamW(detector.parameters(), weight_decay=0.1)
    rate = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, schedule.learning_rate, schedule.steps, pct_start=0.1, cycle_momentum=False
    )
    detector.train()
    for step in range(1, schedule.steps + 1):
        places = [_place(marked, scenes, random) for _ in range(_BATCH)]
        inputs, lesson = (
            torch.stack([window(maps[s], *at, *_WINDOW, s.wraps) for s, at in places]).to(
                device.place
            )
            for maps in (features, lessons)
        )
        targets, weights = lesson.permute(0, 3, 1, 2).chunk(2, dim=1)
        with device.autocast():
            logits = detector(inputs.to(device.training_precision)).float()
        optimiser.zero_grad()
        F.binary_cross_entropy_with_logits(logits, targets, weights).backward()
        optimiser.step()
        rate.step()
        progress("Training the detector", step, schedule.steps)
    detector.eval()


def _place(
    marked: Sequence[tuple[Scene, Spot]], scenes: Sequence[Scene], random: np.random.Generator
) -> tuple[Scene, tuple[int, int]]:
    """A scene, and the top left of a window in it."""
    if random.random() < _MARKED_SHARE:
        scene, spot = marked[random.integers(len(marked))]
        middle = spot.cell + random.uniform(-0.3, 0.3, 2) * _WINDOW
    else:
        scene = scenes[random.integers(len(scenes))]
        middle = random.uniform(0, 1, 2) * scene.inside.shape
    last = np.maximum(np.subtract(scene.inside.shape, _WINDOW), 0)
    top, left = np.clip(middle - np.divide(_WINDOW, 2), 0, last).round().astype(int).tolist()
    return scene, (top, left)


@torch.no_grad()
def _lesson(scene: Scene, features: Tensor, start: Head, device: Device) -> Tensor:
    """For each cell, the target of each label and then its weight."""
    targets = torch.zeros(len(DETECTED), *scene.inside.shape)
    weights = torch.ones_like(targets)
    if not scene.picture.complete:
        with device.autocast():
            inputs = features[None].to(device.place, device.training_precision)
            targets = start(inputs, wraps=scene.wraps)[0].float().sigmoid().cpu()
        weights *= _UNMARKED_WEIGHT
    for spot in scene.spots:
        if spot.label == UNSURE:
            weights[:, _surroundings(scene, spot)] = 0
    for spot in scene.spots:
        settled = [DETECTED.index(label) for label in SETTLES.get(spot.label, ())]
        near = _surroundings(scene, spot)
        for channel in settled:
            targets[channel, near], weights[channel, near] = 0, 1
    for spot in scene.spots:
        if spot.label in DETECTED:
            down, across = _offsets(scene, spot)
            bump = torch.exp(-(down**2 + across**2) / (2 * _BUMP_CELLS**2))
            target = targets[DETECTED.index(spot.label)]
            torch.maximum(target, bump, out=target)
    return torch.cat([targets, weights * scene.inside]).permute(1, 2, 0)


def _surroundings(scene: Scene, spot: Spot) -> Tensor:
    down, across = _offsets(scene, spot)
    return (down.abs() <= 2.5) & (across.abs() <= 3.5)


def _offsets(scene: Scene, spot: Spot) -> tuple[Tensor, Tensor]:
    """From the spot to the middle of each row and each column, in cells."""
    rows, columns = scene.inside.shape
    across = torch.arange(columns) + 0.5 - spot.x / CELL
    if scene.wraps:
        across = (across + columns / 2) % columns - columns / 2
    return torch.arange(rows)[:, None] + 0.5 - spot.y / CELL, across[None]

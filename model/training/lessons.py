"""What a head should say in each cell of a scene: a bump at every mark, and elsewhere nothing."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor

from ..band import CELL
from ..pictures import SETTLES, UNSURE
from .scenes import Scene, Spot

Outputs = Sequence[tuple[str, ...]]
"""For each output of a head, the labels that it answers to."""

_BUMP_CELLS = 1.1
_UNMARKED_WEIGHT = 0.2
"""Of the unmarked ground in a picture that is not completely labelled."""


def lesson(scene: Scene, outputs: Outputs, present: Callable[[Scene], Tensor]) -> Tensor:
    """For each cell, the target of each output and then its weight.

    Where labels are incomplete, the head is held to what `present` has it say now.
    """
    targets = torch.zeros(len(outputs), *scene.inside.shape)
    weights = torch.ones_like(targets)
    if not scene.picture.complete:
        targets = present(scene).clone()
        weights *= _UNMARKED_WEIGHT
    for spot in scene.spots:
        if spot.label == UNSURE:
            weights[:, _surroundings(scene, spot)] = 0
    for target, weight, labels in zip(targets, weights, outputs, strict=True):
        for spot in scene.spots:
            if set(labels) <= set(SETTLES.get(spot.label, ())):
                near = _surroundings(scene, spot)
                target[near], weight[near] = 0, 1
        for spot in scene.spots:
            if spot.label in labels:
                down, across = _offsets(scene, spot)
                bump = torch.exp(-(down**2 + across**2) / (2 * _BUMP_CELLS**2))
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

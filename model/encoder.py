"""Canvases to features, a tile at a time."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor

from .backbone import DEVIATION, MEAN, load_backbone
from .band import CELL
from .devices import Device
from .settings import Settings


def standardise(pixels: Tensor) -> Tensor:
    """RGB from 0 to 1, as the pretrained networks expect it."""
    mean, deviation = (pixels.new_tensor(values)[:, None, None] for values in (MEAN, DEVIATION))
    return (pixels - mean) / deviation


class Encoder:
    def __init__(self, settings: Settings, device: Device) -> None:
        self.device = device
        self._backbone = load_backbone(settings.layers).to(device.place, device.precision)
        self._tile = settings.band.tile
        # One tile stays in a CPU's cache, and its result cannot depend on its neighbours.
        self._batch = 1 if device.place.type == "cpu" else 96

    def tiles(self, columns: int) -> list[slice]:
        count = max(1, round(columns / self._tile))
        edges = [round(columns * index / count) for index in range(count + 1)]
        return [slice(*ends) for ends in pairwise(edges)]

    @torch.no_grad()
    def encode(self, canvases: Sequence[tuple[Tensor, Tensor]]) -> list[Tensor]:
        """Pairs of (pixels, inside) to features [rows, columns, width], on the device."""
        alike = defaultdict(list)
        features = []
        for pixels, inside in canvases:
            standard = standardise(pixels.to(self.device.place))
            shape = (*inside.shape, self._backbone.width)
            features.append(standard.new_empty(shape, dtype=self.device.precision))
            for tile in self.tiles(inside.shape[1]):
                part = inside[:, tile]
                source = standard[..., tile.start * CELL : tile.stop * CELL]
                alike[part.shape, part.numpy().tobytes()].append(
                    (source, part, features[-1][:, tile])
                )
        for jobs in alike.values():
            self._fill(jobs)
        return features

    def traced(self, pixels: Tensor, inside: Tensor) -> Tensor:
        """One tile's features, through which gradients can flow back to the pixels."""
        return self._backbone(standardise(pixels.to(self.device.place))[None], inside)[0]

    def _fill(self, jobs: list[tuple[Tensor, Tensor, Tensor]]) -> None:
        while jobs:
            sources, parts, targets = zip(*jobs[: self._batch], strict=True)
            try:
                results = self._backbone(torch.stack(sources), None if parts[0].all() else parts[0])
            except torch.OutOfMemoryError:
                if len(sources) == 1:
                    raise
                self._batch = len(sources) // 2
                continue
            for target, result in zip(targets, results, strict=True):
                target.copy_(result)
            jobs = jobs[len(sources) :]

"""How each form of the context network takes its pairs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import torch
from torch import Tensor
from torch.nn import functional as F

from .. import paper
from ..backbone import MEAN
from ..band import CELL
from ..devices import Device
from ..encoder import Encoder
from ..heads import Head
from .pairs import Pair
from .scenes import Box, Scene, Spot, Stage

_MASKS_APART = 9
"""Cells between two masks that share a pass through the backbone: out of each other's window."""


@dataclass
class HeadLearner:
    """The default form. Masks go on the pixels, and the frozen backbone reads both versions."""

    stage: Stage
    network: Head
    encoder: Encoder
    features: Mapping[Scene, Tensor]
    learning_rate: float = 1e-3

    def pairs(self, scene: Scene, spots: Sequence[Spot]) -> list[Pair]:
        passes: list[list[Spot]] = []
        for spot in spots:
            free = next((group for group in passes if all(_apart(spot, s) for s in group)), None)
            if free is None:
                passes.append(free := [])
            free.append(spot)
        pairs = []
        for group in passes:
            masked = self._masked_features(scene, [spot.box for spot in group])
            for spot in group:
                cut = partial(self._window, scene=scene, spot=spot)
                pairs.append(
                    Pair(scene, spot, partial(_both, cut(masked), cut, self.features[scene]))
                )
        return pairs

    def logits(self, inputs: Tensor) -> Tensor:
        inputs = inputs.to(self.encoder.device.training_precision)
        return self.network(inputs, padded=False).flatten(1)

    @torch.no_grad()
    def heat(self, scene: Scene) -> Tensor:
        device = self.encoder.device
        features = self.features[scene][None].to(device.place, device.training_precision)
        with device.autocast():
            return self.network(features, wraps=scene.wraps)[0].float().softmax(0)[0].cpu()

    def optimiser(self) -> torch.optim.Optimizer:
        return torch.optim.AdamW(self.network.parameters(), self.learning_rate, weight_decay=0.1)

    def _masked_features(self, scene: Scene, boxes: Sequence[Box]) -> Tensor:
        pixels = scene.pixels / 255
        for box in boxes:
            # The mean colour is zero once standardised, as the paper's mask is.
            pixels[_region(box)] = torch.tensor(MEAN)[:, None, None]
        features = self.features[scene].clone()
        for tile in self.encoder.tiles(scene.inside.shape[1]):
            start, stop = tile.start * CELL, tile.stop * CELL
            if any(box[0] < stop and box[2] > start for box in boxes):
                canvas = pixels[..., start:stop], scene.inside[:, tile]
                features[:, tile] = self.encoder.encode([canvas])[0]
        return features

    def _window(self, features: Tensor, scene: Scene, spot: Spot) -> Tensor:
        (row, column), reach = spot.cell, self.network.reach
        side = 2 * reach + 1
        return window(features, row - reach, column - reach, side, side, scene.wraps)


def _both(masked: Tensor, cut: partial[Tensor], features: Tensor) -> Tensor:
    return torch.stack([masked, cut(features)])


def window(cells: Tensor, top: int, left: int, rows: int, columns: int, wraps: bool) -> Tensor:
    """A copy of part of [rows, columns, ...], with zeros for what lies outside."""
    height, width = cells.shape[:2]
    strip = cells[max(top, 0) : top + rows]
    result = cells.new_zeros(rows, columns, *cells.shape[2:])
    target = result[max(-top, 0) : height - top]
    if wraps:
        target[:] = strip[:, torch.arange(left, left + columns) % width]
    else:
        target[:, max(-left, 0) : width - left] = strip[:, max(left, 0) : left + columns]
    return result


@dataclass
class PaperLearner:
    """The paper's form: YUV crops of 224 pixels, scaled so that the object is 55 wide."""

    stage: Stage
    network: paper.PaperNetwork
    device: Device

    def pairs(self, scene: Scene, spots: Sequence[Spot]) -> list[Pair]:
        return [Pair(scene, spot, partial(_crops, scene, spot)) for spot in spots]

    def logits(self, inputs: Tensor) -> Tensor:
        return self.network(inputs)

    def heat(self, scene: Scene) -> Tensor:
        image = paper.to_yuv(scene.pixels.to(self.device.place))
        return F.max_pool2d(self.network.heat_map(image, scene.wraps)[None], CELL)[0].cpu()

    def optimiser(self) -> torch.optim.Optimizer:
        return torch.optim.Adadelta(self.network.parameters(), rho=0.95, eps=1e-8)


def _crops(scene: Scene, spot: Spot) -> Tensor:
    left, top, right, bottom = spot.box
    scale = paper.OBJECT_WIDTH / (right - left)
    side = round(paper.CROP / scale)
    corner = round(spot.y - side / 2), round(spot.x - side / 2)
    image = paper.to_yuv(scene.pixels).permute(1, 2, 0)
    crop = window(image, *corner, side, side, scene.wraps).permute(2, 0, 1)
    unmasked = F.interpolate(crop[None], paper.CROP, mode="bilinear", antialias=True)[0]
    masked = unmasked.clone()
    x0, x1 = ((x - spot.x) * scale + paper.CROP / 2 for x in (left, right))
    y0, y1 = ((y - spot.y) * scale + paper.CROP / 2 for y in (top, bottom))
    masked[_region((x0, y0, x1, y1))] = 0
    return torch.stack([masked, unmasked])


def _region(box: Box) -> tuple[slice, slice, slice]:
    left, top, right, bottom = (max(round(edge), 0) for edge in box)
    return slice(None), slice(top, bottom), slice(left, right)


def _apart(a: Spot, b: Spot) -> bool:
    return max(abs(a.x - b.x), abs(a.y - b.y)) >= _MASKS_APART * CELL

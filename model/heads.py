"""The small convolutional networks that read the backbone's features."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F


class Head(nn.Module):
    """Fully convolutional and unpadded, so one window in training and a whole band agree."""

    def __init__(self, features: int, outputs: int, width: int, dilations: tuple[int, ...]) -> None:
        super().__init__()
        self.reach = sum(dilations)
        self.reduce = nn.Linear(features, width)
        self.dropout = nn.Dropout2d(0.1)
        self.layers = nn.ModuleList(nn.Conv2d(width, width, 3, dilation=d) for d in dilations)
        self.score = nn.Conv2d(width, outputs, 1)

    def forward(self, features: Tensor, *, padded: bool = True, wraps: bool = False) -> Tensor:
        """[n, rows, columns, features] to logits [n, outputs, rows, columns].

        Unless `padded`, the result is `reach` cells smaller on every side.
        """
        inside = features[..., :1] != 0
        hidden = self.dropout((F.gelu(self.reduce(features)) * inside).permute(0, 3, 1, 2))
        if padded:
            hidden = pad_band(hidden, self.reach, self.reach, wraps)
        hidden = hidden.contiguous(memory_format=torch.channels_last)
        for layer in self.layers:
            step = layer.dilation[0]
            hidden = hidden[..., step:-step, step:-step] + F.gelu(layer(hidden))
        return self.score(hidden)


def pad_band(maps: Tensor, rows: int, columns: int, wraps: bool) -> Tensor:
    """Surround [n, channels, rows, columns] with zeros, or with its other end across the seam."""
    maps = F.pad(maps, (columns, columns, 0, 0), "circular" if wraps else "constant")
    return F.pad(maps, (0, 0, rows, rows))

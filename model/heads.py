"""The small convolutional networks that read the backbone's features."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F


class Head(nn.Module):
    """Fully convolutional, so that a window in training and a whole band in a scan agree."""

    def __init__(self, features: int, outputs: int, width: int, dilations: tuple[int, ...]) -> None:
        super().__init__()
        self.reach = sum(dilations)
        self.reduce = nn.Linear(features, width)
        self.dropout = nn.Dropout2d(0.1)
        self.layers = nn.ModuleList(nn.Conv2d(width, width, 3, dilation=d) for d in dilations)
        self.score = nn.Conv2d(width, outputs, 1)
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def forward(self, features: Tensor, *, padded: bool = True, wraps: bool = False) -> Tensor:
        """[n, rows, columns, features] to logits [n, outputs, rows, columns].

        Unless `padded`, the result is `reach` cells smaller on every side.
        """
        if wraps:
            ends = features[:, :, -self.reach :], features, features[:, :, : self.reach]
            return self(torch.cat(ends, dim=2))[..., self.reach : -self.reach]
        # Cells outside the picture hold zeros, and stay zero as padding does.
        inside = features[..., :8].any(-1)[:, None]
        hidden = self.dropout(F.gelu(self.reduce(features)).permute(0, 3, 1, 2)) * inside
        for layer in self.layers:
            step = layer.dilation[0]
            change = F.conv2d(hidden, layer.weight, layer.bias, 1, step * padded, step)
            if not padded:
                hidden, inside = (maps[..., step:-step, step:-step] for maps in (hidden, inside))
            hidden = (F.gelu(change) + hidden) * inside
        return self.score(hidden)


def pad_band(maps: Tensor, rows: int, columns: int, wraps: bool) -> Tensor:
    """Surround [n, channels, rows, columns] with zeros, or with its other end across the seam."""
    maps = F.pad(maps, (columns, columns, 0, 0), "circular" if wraps else "constant")
    return F.pad(maps, (0, 0, rows, rows))

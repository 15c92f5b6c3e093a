"""The confusion plot of the Context Challenge."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from .distances import Indices

_MOST_NUMBERED = 15


def plot_confusions(
    guesses: Mapping[str, Indices], truth: Indices, names: Sequence[str], out: Path
) -> None:
    used = np.unique([truth, *guesses.values()])
    ticks = np.arange(len(used)), [names[number] for number in used]
    figure = Figure(figsize=(4.2 * len(guesses), 5), layout="constrained")
    for axes, (model, guess) in zip(
        figure.subplots(1, len(guesses), sharey=True), guesses.items(), strict=True
    ):
        counts = np.zeros((len(used), len(used)))
        np.add.at(counts, (np.searchsorted(used, truth), np.searchsorted(used, guess)), 1)
        shares = 100 * counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
        axes.imshow(shares, cmap="Blues", vmin=0, vmax=100, aspect="auto")
        axes.set_title(f"{model}: {np.mean(guess == truth):.1%} right")
        axes.set_xticks(*ticks, rotation=90, parse_math=False)
        axes.set_yticks(*ticks, parse_math=False)
        for row, column in np.argwhere(shares >= 5) if len(used) <= _MOST_NUMBERED else ():
            share = shares[row, column]
            colour = "white" if share > 55 else "black"
            axes.text(column, row, f"{share:.0f}", ha="center", va="center", color=colour, size=8)
    figure.supylabel("True class")
    figure.supxlabel("Guess, in percent of the true class")
    figure.savefig(out, dpi=110)

"""How a newly trained model fares against the old one, and what follows."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ...vocabulary import MISSING_RAMP, RAMP

FEWEST_OF_A_KIND = 10

_HARMLESS_LOSS = 0.02
_NAMES = {RAMP: "Ramps", MISSING_RAMP: "Missing ramps"}


@dataclass(frozen=True)
class ModelComparison:
    """Average precision in held-out areas."""

    label: str
    old_ap: float
    new_ap: float
    gain_low: float
    gain_high: float
    """The gain's 90% interval."""

    @property
    def harmless(self) -> bool:
        return self.new_ap >= self.old_ap - _HARMLESS_LOSS

    def __str__(self) -> str:
        return (
            f"{_NAMES[self.label]}, average precision (1 is perfect): old {self.old_ap:.2f}, "
            f"new {self.new_ap:.2f} (a gain of {self.gain_low:+.2f} to {self.gain_high:+.2f})."
        )


@dataclass(frozen=True)
class CornerShares:
    """What a scan makes of an inventory's corners, from 0 to 1."""

    found: float
    """Of those with no ramp: reported."""
    cleared: float
    """Of those with no ramp: read as fine."""
    alarms: float
    """Of those with their ramps: reported."""
    settled: float
    """Of those with their ramps: read as fine."""


@dataclass(frozen=True)
class CornerComparison:
    """An inventory's corners in held-out areas."""

    bare: int
    ramped: int
    old: CornerShares
    new: CornerShares
    gain_low: float
    gain_high: float
    """The 90% interval of the gain in a weighted sum of the shares."""

    @property
    def harmless(self) -> bool:
        """No other gain makes up for bare corners that go unreported, or read as fine."""
        old, new = self.old, self.new
        return max(old.found - new.found, new.cleared - old.cleared) <= _HARMLESS_LOSS

    def __str__(self) -> str:
        old, new = self.old, self.new
        return (
            f"Of {self.bare:,} corners with no listed ramp, it reports {new.found:.0%} "
            f"(old: {old.found:.0%}) and calls {new.cleared:.0%} fine (old: {old.cleared:.0%}).\n"
            f"Of {self.ramped:,} corners with their ramps, it reports {new.alarms:.0%} "
            f"(old: {old.alarms:.0%}) and calls {new.settled:.0%} fine (old: {old.settled:.0%})."
        )


@dataclass(frozen=True)
class TrainingOutcome:
    out: Path
    labels: int
    pictures: int
    comparisons: Sequence[ModelComparison]
    """At spots that people labeled. Missing ramps first."""
    afresh: bool = False
    """Whether it owes nothing to the old model."""
    corners: CornerComparison | None = None

    @property
    def missing_ramps_compared(self) -> bool:
        return bool(self.corners) or any(each.label == MISSING_RAMP for each in self.comparisons)

    @property
    def recommended(self) -> bool:
        """Clearly better in one comparison, and worse in none."""
        if self.afresh and not self.missing_ramps_compared:
            return False  # Nothing shows that it can do the main job at all.
        better = any(each.gain_low > 0 for each in self._all)
        return better and all(each.harmless for each in self._all)

    @property
    def _all(self) -> list[ModelComparison | CornerComparison]:
        return [self.corners, *self.comparisons] if self.corners else [*self.comparisons]

    def __str__(self) -> str:
        advice = (
            f"The new model is better. Scan with {self.out}"
            if self.recommended
            else f"The new model is not clearly better, so keep the old one. Wrote {self.out}"
        )
        head = (
            f"The new model learned from {self.pictures:,} pictures of {self.labels:,} labeled "
            "places, and was tested in areas kept out of training."
        )
        untested = "Missing ramps: too few are labeled to compare. Audit the next scan."
        caveats = [] if self.missing_ramps_compared else [untested]
        return "\n".join([head, *map(str, self._all), *caveats, advice])

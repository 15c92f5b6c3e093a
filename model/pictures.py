"""Labelled pictures, whatever they were read from."""

from collections.abc import Callable
from dataclasses import dataclass

from .cameras import Camera

UNSURE = "unsure"
"""Marks a spot that teaches nothing, as neither object nor background."""

BACKGROUND = "background"
"""Marks a spot where no ramp is or belongs, in a picture that is not complete."""

NOT_MISSING = "not_missing"
"""Marks a spot where no ramp is missing, whether or not one is there."""


@dataclass(frozen=True)
class Mark:
    """A point, or the middle of a box, in fractions of the picture."""

    x: float
    y: float
    label: str
    size: tuple[float, float] | None = None
    """Width and height, where a box was drawn."""


@dataclass(frozen=True)
class Picture:
    name: str
    load: Callable[[], bytes]
    camera: Camera | None
    """None for an ordinary photo, whose geometry is unknown."""
    marks: tuple[Mark, ...]
    areas: frozenset[str] = frozenset()
    """Holding out any of these areas holds the picture out."""
    complete: bool = True
    """Whether unmarked ground is known to be background. If not, only the marks teach."""
    rendered: bool = False

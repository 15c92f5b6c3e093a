"""A rendered town whose ramps are known, for the demo, for tests and to augment training."""

from .files import TownFiles, jpeg, streets, truth, write_town
from .plan import DEMO_SEED, CrossingEnd, Town, TownOptions, View, make_town
from .render import Mark, marks, render
from .style import STYLES

__all__ = [
    "DEMO_SEED",
    "STYLES",
    "CrossingEnd",
    "Mark",
    "Town",
    "TownFiles",
    "TownOptions",
    "View",
    "jpeg",
    "make_town",
    "marks",
    "render",
    "streets",
    "truth",
    "write_town",
]

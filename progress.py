"""How long jobs say how far they are. Notes and warnings go through `logging`."""

from collections.abc import Callable

Progress = Callable[[str, int, int], None]
"""Called with the stage's name, the steps done and the steps in all. It may raise to cancel."""


def silent(stage: str, done: int, total: int) -> None:
    """Report nothing."""

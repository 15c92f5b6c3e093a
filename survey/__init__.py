"""The job from end to end, and the survey file.

Each name below is imported on first use, so that no command pays for another's libraries.
"""

import importlib
from typing import Any

_HOMES = {
    "Imagery": "options",
    "Model": "options",
    "Survey": "file",
    "check_inventory": "inventory",
    "compare_surveys": "comparison",
    "demo": "sample",
    "detect": "detecting",
    "estimate": "estimating",
    "export_survey": "export",
    "find_intersections": "intersections",
    "locate": "locating",
    "prioritize": "priorities",
    "scan": "scanning",
    "train_on_city": "city.training",
}

__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f".{_HOMES[name]}", __name__), name)

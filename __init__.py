"""RampGap finds missing curb ramps in street pictures."""

from typing import Any


def classFactory(iface: Any) -> Any:  # noqa: N802
    """QGIS's entry point. The import waits, because the engine runs without QGIS."""
    from .plugin.main import RampGapPlugin

    return RampGapPlugin(iface)

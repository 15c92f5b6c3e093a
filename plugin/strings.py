"""Text that people read goes through `tr`, where Qt's translation tools find it."""

from qgis.PyQt.QtCore import QCoreApplication


def tr(text: str) -> str:
    """Translate a literal. pylupdate files calls of a plain function under this context."""
    return QCoreApplication.translate("@default", text)

"""The map for a council meeting. The lists and the method are in the transition plan."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import count
from pathlib import Path

from qgis.core import (
    QgsFeedback,
    QgsLayoutExporter,
    QgsLayoutItemLabel,
    QgsLayoutItemLegend,
    QgsLayoutItemMap,
    QgsLegendStyle,
    QgsMapLayer,
    QgsMapLayerLegendUtils,
    QgsPrintLayout,
    QgsProject,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QDate, Qt

from ..engine.replies import Totals
from ..maps.layers import add_survey, extent_of, role_of, survey_layers
from ..maps.source import MapError, path_of, stored_settings
from ..maps.symbols import text_format
from ..strings import tr
from . import words
from .page import Box, LayoutPage, as_text, own_project, stacked, write_pdf

_LEGEND_WIDTH = 62.0
_SPARE_LEGEND_LINES = 5
_GAP = " "
"""A group's name. Words would stay in the legend even where none of its layers is drawn."""
_SURVEY = "rampgap/survey"
"""A layout's property: the id of its survey's layer of missing ramps, which outlasts a move."""
_GENERATED = "rampgap/generated"
"""An item's property: what we last put in it. If it holds anything else, the planner wrote that."""


def kept_layout(path: str | Path, totals: Totals, project: QgsProject) -> QgsPrintLayout | None:
    """The survey's layout in the project, brought up to date wherever it was not edited."""
    findings = survey_layers(path, project).get("missing_ramps")
    for layout in project.layoutManager().printLayouts():
        if findings is not None and layout.customProperty(_SURVEY) == findings.id():
            _fill(layout, path, totals, _visible(path, project))
            return layout
    return None


def add_layout(path: str | Path, totals: Totals, project: QgsProject) -> QgsPrintLayout:
    """A new, editable layout of the project's visible layers."""
    add_survey(path, project)
    layout = _layout(path, totals, project, _visible(path, project))
    layout.setCustomProperty(_SURVEY, survey_layers(path, project)["missing_ramps"].id())
    manager, name = project.layoutManager(), tr("RampGap: {name}").format(name=Path(path).stem)
    names = (name if number == 1 else f"{name} ({number})" for number in count(1))
    layout.setName(next(name for name in names if manager.layoutByName(name) is None))
    manager.addLayout(layout)
    return layout


def export_council_map(
    path: str | Path,
    totals: Totals,
    out: str | Path,
    title: str = "",
    background: Sequence[QgsMapLayer] = (),
    project: QgsProject | None = None,
    feedback: QgsFeedback | None = None,
) -> None:
    """Write the PDF, from the `project`'s own layout of the survey if it has one."""
    if project is not None and (kept := kept_layout(path, totals, project)) is not None:
        layout = kept.clone() if title else kept
    else:
        project, _ = own_project(path)
        layout = _layout(path, totals, project, stacked(_visible(path, project), background))
    if title and isinstance(label := layout.itemById("title"), QgsLayoutItemLabel):
        label.setText(as_text(title))
    write_pdf(out, QgsLayoutExporter(layout).exportToPdf, feedback)


def _visible(path: str | Path, project: QgsProject) -> list[QgsMapLayer]:
    """From the top down, without the layers of other surveys."""

    def belongs(layer: QgsMapLayer) -> bool:
        return role_of(layer) in ("", "routes") or path_of(layer).resolve() == Path(path).resolve()

    root = project.layerTreeRoot()
    ticked = (layer for layer in root.layerOrder() if layer in root.checkedLayers())
    return [layer for layer in ticked if layer.isSpatial() and belongs(layer)]


def _layout(
    path: str | Path, totals: Totals, project: QgsProject, shown: Sequence[QgsMapLayer]
) -> QgsPrintLayout:
    extent = extent_of(survey_layers(path, project))
    if extent.isNull():
        raise MapError(tr("The survey holds no places to map yet. Run the scan first."))
    layout = QgsPrintLayout(project)
    page = LayoutPage(layout, landscape=True)
    page.text(tr("Missing curb ramps"), (0, 0, page.width - 30, 10), 20, bold=True).setId("title")
    page.text("", (page.width - 30, 3, 30, 5), right=True).setId("date")
    page.text("", (0, 10.5, page.width, 6), 11).setId("headline")
    page.text("", (0, page.height - 11, page.width, 14), 7.5).setId("credits")
    drawn = page.map([], extent, (0, 18, page.width - _LEGEND_WIDTH - 3, page.height - 31))
    drawn.setId("map")
    _add_legend(page, drawn, "legend", (page.width - _LEGEND_WIDTH, 18, _LEGEND_WIDTH, 100))
    _fill(layout, path, totals, shown)
    layout.undoStack().stack().clear()
    return layout


def _fill(
    layout: QgsPrintLayout, path: str | Path, totals: Totals, shown: Sequence[QgsMapLayer]
) -> None:
    drawn = layout.itemById("map")
    if isinstance(drawn, QgsLayoutItemMap):
        if _ids(drawn.layers()) == _still_there(drawn) != _ids(shown):
            drawn.setLayers(list(shown))
            drawn.setCustomProperty(_GENERATED, " ".join(_ids(shown)))
        _list_layers(layout, drawn)
        shown = drawn.layers() or shown
    caveat = words.caveat(bool(stored_settings(path).get("imported")))
    texts = {
        "date": QDate.currentDate().toString(Qt.DateFormat.ISODate),
        "headline": words.headline(totals),
        "credits": f"{caveat}\n{words.credits(totals, shown)}",
    }
    for name, text in texts.items():
        label = layout.itemById(name)
        if label is not None and label.text() == label.customProperty(_GENERATED, ""):
            label.setText(as_text(text))
            label.setCustomProperty(_GENERATED, label.text())


def _ids(layers: Sequence[QgsMapLayer]) -> list[str]:
    return [layer.id() for layer in layers]


def _still_there(drawn: QgsLayoutItemMap) -> list[str]:
    """Of the layers that we gave the map; one that left the project was no edit of the layout."""
    given = drawn.customProperty(_GENERATED, "").split()
    return [id_ for id_ in given if drawn.layout().project().mapLayer(id_)]


def _list_layers(layout: QgsPrintLayout, drawn: QgsLayoutItemMap) -> None:
    """Every layer that is drawn. Where the user's own take many lines, they get a second page."""
    legend, further = layout.itemById("legend"), layout.itemById("further legend")
    listed = " ".join(_ids(drawn.layers()))
    if legend is None or legend.customProperty(_GENERATED, "") == listed:
        return
    legend.setCustomProperty(_GENERATED, listed)
    theirs = [layer for layer in drawn.layers() if not role_of(layer)]
    if further is None and sum(map(_lines, theirs)) > _SPARE_LEGEND_LINES:
        page = LayoutPage(layout, landscape=True)
        page.text(tr("Also shown on the map"), (0, 0, page.width, 8), 14, bold=True)
        further = _add_legend(page, drawn, "further legend", (0, 10, page.width, 100))
        further.setColumnCount(4)
        further.setSplitLayer(True)
    for each in filter(None, (legend, further)):
        each.model().rootGroup().removeAllChildren()
    for layer in sorted(drawn.layers(), key=_has_heading, reverse=True):
        model = (further if further is not None and layer in theirs else legend).model()
        group = model.rootGroup()
        if not _has_heading(layer):  # It would seem to be under the one before.
            group = group.findGroup(_GAP) or group.addGroup(_GAP)
        node = group.addLayer(layer)
        if not isinstance(layer, QgsVectorLayer):  # An aerial photo's bands explain nothing.
            QgsMapLayerLegendUtils.setLegendNodeOrder(node, [])
            model.refreshLayerLegend(node)


def _lines(layer: QgsMapLayer) -> int:
    renderer = layer.renderer() if isinstance(layer, QgsVectorLayer) else None
    return len(renderer.legendSymbolItems()) if renderer else 1


def _has_heading(layer: QgsMapLayer) -> bool:
    """A lone symbol with no label of its own gets the layer's name beside it instead."""
    renderer = layer.renderer() if isinstance(layer, QgsVectorLayer) else None
    symbols = renderer.legendSymbolItems() if renderer else []
    return len(symbols) > 1 or any(symbol.label() for symbol in symbols)


def _add_legend(
    page: LayoutPage, drawn: QgsLayoutItemMap, name: str, box: Box
) -> QgsLayoutItemLegend:
    legend = QgsLayoutItemLegend(page.layout)
    legend.setId(name)
    legend.setAutoUpdateModel(False)
    legend.setLinkedMap(drawn)
    legend.setLegendFilterByMapEnabled(True)
    for heading in (QgsLegendStyle.Style.Group, QgsLegendStyle.Style.Subgroup):
        legend.rstyle(heading).setTextFormat(text_format(10, bold=True))
    legend.rstyle(QgsLegendStyle.Style.SymbolLabel).setTextFormat(text_format(8.5))
    legend.setBoxSpace(1)
    legend.setMaximumSymbolSize(4)
    legend.setSymbolHeight(3)
    legend.rstyle(QgsLegendStyle.Style.Symbol).setMargin(QgsLegendStyle.Side.Top, 3.2)
    legend.rstyle(QgsLegendStyle.Style.SymbolLabel).setMargin(QgsLegendStyle.Side.Left, 3.5)
    return page.place(legend, box)

"""Sheets for a field crew: for each work package its ramps, pictured, with room for notes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from qgis.core import (
    Qgis,
    QgsAbstractLayoutIterator,
    QgsFeature,
    QgsFeedback,
    QgsLayout,
    QgsLayoutExporter,
    QgsLayoutItemPicture,
    QgsMapLayer,
    QgsProject,
    QgsVectorLayer,
)

from ...vocabulary import REPLACE, TO_BUILD
from ..engine.replies import Details, Picture, Totals, View
from ..engine.session import Session
from ..maps.layers import extent_of
from ..maps.ring import ringed_base64
from ..maps.source import MapError, for_layer, plain
from ..maps.symbols import VERMILION, label, marker, text_format
from ..maps.words import credit, place_name, verdict_names
from ..strings import tr
from .page import MARGIN, LayoutPage, own_project, page_size, stacked, write_pdf
from .words import credits

_MAP_HEIGHT = 72.0
_FIRST_ROW = _MAP_HEIGHT + 18
_PICTURED_HEIGHT = 40.0
_PLAIN_HEIGHT = 20.0


@dataclass(frozen=True)
class _Row:
    ramp: QgsFeature
    number: int
    """Within the package."""
    view: View | None

    @property
    def height(self) -> float:
        return _PICTURED_HEIGHT if self.view else _PLAIN_HEIGHT


@dataclass(frozen=True)
class _Sheet:
    rows: list[_Row]
    caption: str


def export_crew_sheets(
    path: str | Path,
    session: Session,
    out: str | Path,
    packages: Sequence[str] = (),
    year: int | None = None,
    background: Sequence[QgsMapLayer] = (),
    feedback: QgsFeedback | None = None,
) -> int:
    """Write one PDF in which each package still to build starts a page; return its pages."""
    project, layers = own_project(path)
    sheets = _sheets(_wanted(layers["missing_ramps"], packages, year), session)
    context = [
        layers[role]
        for role in ("ramps", "streets" if "streets" in layers else "intersections")
        if role in layers
    ]
    pages = _Pages(session, project, sheets, stacked(context, background))
    write_pdf(
        out,
        lambda draft, settings: QgsLayoutExporter.exportToPdf(pages, draft, settings, feedback)[0],
        feedback,
    )
    return len(sheets)


def _wanted(
    findings: QgsVectorLayer, packages: Sequence[str], year: int | None
) -> list[QgsFeature]:
    planned = list(findings.getFeatures(for_layer(TO_BUILD, findings)))
    if not any(plain(ramp["package"]) for ramp in planned):
        raise MapError(tr("The survey has no work packages to build. Prioritize it first."))
    unknown = set(packages) - {plain(ramp["package"]) for ramp in planned}
    if unknown:
        raise MapError(
            tr("No work package {names} has work left. See the Work packages layer.").format(
                names=", ".join(sorted(unknown))
            )
        )
    wanted = [
        ramp
        for ramp in planned
        if (not packages or ramp["package"] in packages) and year in (None, plain(ramp["year"]))
    ]
    if not wanted:
        raise MapError(
            tr("None of that work is planned for {year}. Choose another year.").format(year=year)
        )
    return wanted


def _sheets(ramps: list[QgsFeature], session: Session) -> list[_Sheet]:
    def order(ramp: QgsFeature) -> tuple[object, ...]:
        package = plain(ramp["package"]) or ""
        return len(package), package, _intersection(ramp), plain(ramp["quadrant"]) or "", ramp["id"]

    sheets = []
    for _, package in groupby(sorted(ramps, key=order), lambda ramp: plain(ramp["package"])):
        rows = []
        for number, ramp in enumerate(package, 1):
            views = Details.of(session.ask("item", item=ramp["id"])).views
            rows.append(_Row(ramp, number, views[0] if views else None))
        pages = _paged(rows, page_size()[1] - 2 * MARGIN - _FIRST_ROW - 3)
        caption = tr("Ramps: {total} · Sheet {sheet} of {sheets}")
        for number, page in enumerate(pages, 1):
            sheets.append(
                _Sheet(page, caption.format(total=len(rows), sheet=number, sheets=len(pages)))
            )
    return sheets


def _intersection(ramp: QgsFeature) -> tuple[str, str]:
    return plain(ramp["streets"]) or "", plain(ramp["intersection"]) or ""


def _paged(rows: list[_Row], room: float) -> list[list[_Row]]:
    """An intersection that does not fit on what is left of a page starts the next."""
    pages: list[list[_Row]] = []
    left = 0.0
    for _, group in groupby(rows, lambda row: _intersection(row.ramp)):
        together = list(group)
        if sum(row.height for row in together) > left:
            left = 0
        for row in together:
            if row.height > left:
                pages.append([])
                left = room
            pages[-1].append(row)
            left -= row.height
    return pages


class _Pages(QgsAbstractLayoutIterator):
    """Lays out one page at a time, so that memory does not grow with the program."""

    def __init__(
        self,
        session: Session,
        project: QgsProject,
        sheets: list[_Sheet],
        beneath: list[QgsMapLayer],
    ) -> None:
        super().__init__()
        self._session, self._sheets, self._beneath = session, sheets, beneath
        self._layout = QgsLayout(project)
        self._done = 0
        self._credits = credits(Totals.of(session.ask("summary")), beneath)
        self._numbers = QgsVectorLayer("Point?crs=EPSG:4326&field=number:integer", "", "memory")
        self._numbers.renderer().setSymbol(marker("equilateral_triangle", VERMILION, 4.8))
        label(
            self._numbers,
            "number",
            Qgis.LabelPlacement.AroundPoint,
            text_format(11, bold=True),
            dist=2,
            priority=10,
        )
        project.addMapLayer(self._numbers, False)

    def layout(self) -> QgsLayout:
        return self._layout

    def beginRender(self) -> bool:
        return True

    def endRender(self) -> bool:
        return True

    def count(self) -> int:
        return len(self._sheets)

    def filePath(self, base: str, extension: str) -> str:
        return base

    def next(self) -> bool:
        if self._done == len(self._sheets):
            return False
        self._layout = QgsLayout(self._layout.project())
        self._draw(LayoutPage(self._layout, landscape=False), self._sheets[self._done])
        self._done += 1
        return True

    def _draw(self, page: LayoutPage, sheet: _Sheet) -> None:
        first = sheet.rows[0].ramp
        package = plain(first["package"])
        title = tr("Work package {name}") if package else tr("Found since the last ranking")
        page.text(title.format(name=package), (0, 0, page.width, 8), 16, bold=True)
        year = str(plain(first["year"]) or tr("Not scheduled"))
        page.text(
            " · ".join(filter(None, (year, plain(first["district"]), sheet.caption))),
            (0, 8, page.width / 2, 5),
        )
        page.text(
            tr("Visited by ____________________  on ____________"),
            (page.width / 2, 8, page.width / 2, 5),
            right=True,
        )

        numbered = []
        for row in sheet.rows:
            numbered.append(QgsFeature(self._numbers.fields()))
            numbered[-1].setGeometry(row.ramp.geometry())
            numbered[-1]["number"] = row.number
        self._numbers.dataProvider().truncate()
        self._numbers.dataProvider().addFeatures(numbered)
        self._numbers.updateExtents()
        page.map(
            [self._numbers, *self._beneath],
            extent_of({"missing_ramps": self._numbers}),
            (0, 14, page.width, _MAP_HEIGHT),
        )

        key = tr("On the map, triangles are ramps to build and dots are ramps seen.")
        page.text(f"{key}\n{self._credits}", (0, page.height - 2, page.width, 9), 6.5)

        top = _FIRST_ROW
        for row in sheet.rows:
            self._draw_ramp(page, row, top, row.height - 3)
            top += row.height

    def _draw_ramp(self, page: LayoutPage, row: _Row, top: float, height: float) -> None:
        ramp, left = row.ramp, 0.0
        if row.view is not None:
            found = Picture.of(self._session.ask("picture", item=ramp["id"], width=640))
            if not found.jpeg.isNull():
                picture = QgsLayoutItemPicture(page.layout)
                picture.setPicturePath(
                    "base64:" + ringed_base64(found), picture.Format.FormatRaster
                )
                page.place(picture, (0, top, height * 4 / 3, height))
                left = height * 4 / 3 + 4
        width = page.width - left
        name = place_name(plain(ramp["streets"]), plain(ramp["quadrant"]))
        used = page.paragraph(f"{row.number}. {name}", left, top, width, 10, bold=True)
        facts = ("\n" if left else " · ").join(_facts(row))
        page.text(facts, (left, top + used, width, height - used - 4), 8)
        if _is_replacement(ramp):
            answers = [tr("To be replaced"), tr("Replaced"), tr("Not required")]
        else:
            answers = [tr("Ramp missing"), tr("Ramp is there"), tr("Not required")]
        boxes = "      ".join(f"[   ] {answer}" for answer in answers)
        form = f"{boxes}\n\n" if left else f"{boxes}      "
        lines = 12 if left else 4
        page.text(
            form + tr("Notes") + " " + "_" * 44, (left, top + height - lines, width, lines + 1)
        )


def _is_replacement(ramp: QgsFeature) -> bool:
    return ramp.attributeMap().get("work") == REPLACE  # A survey of 0.1.0 has no such column.


def _facts(row: _Row) -> list[str]:
    ramp, point = row.ramp, row.ramp.geometry().asPoint()
    crosses, review = plain(ramp["crosses"]), verdict_names().get(plain(ramp["verdict"]) or "", "")
    replace = tr("Replace the ramp: {reason}").format(reason=plain(ramp["reason"]))
    facts = [
        replace if _is_replacement(ramp) else "",
        tr("For the crossing over {street}").format(street=crosses) if crosses else "",
        f"{ramp['id']} · {point.y():.6f}, {point.x():.6f} · {review}",
        credit(row.view) if row.view else "",
    ]
    return list(filter(None, facts))

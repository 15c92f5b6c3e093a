"""The council map and the crew sheets, read back from their PDFs."""

import json
import subprocess
import threading
import unicodedata
from contextlib import closing
from pathlib import Path

import pytest
from qgis.core import (
    QgsCategorizedSymbolRenderer,
    QgsFeature,
    QgsFeedback,
    QgsGeometry,
    QgsLayoutExporter,
    QgsRendererCategory,
    QgsSymbol,
    QgsVectorLayer,
)

from rampgap.plugin.dock.runner import Runner
from rampgap.plugin.engine.launcher import Engine
from rampgap.plugin.engine.process import CancelledError
from rampgap.plugin.engine.replies import Totals
from rampgap.plugin.engine.session import Session
from rampgap.plugin.maps.source import MapError
from rampgap.plugin.printing import council as council_map
from rampgap.plugin.printing import crew
from rampgap.plugin.printing.page import own_project, stacked, write_pdf
from support.sample_survey import (
    HOSTILE,
    execute,
    multiply_findings,
    prioritise,
    select,
    use_hostile_names,
)


def summary(survey):
    return Totals.of(*Engine.find().serve(str(survey), [{"op": "summary"}]))


def export_council_map(survey, *args, **options):
    council_map.export_council_map(survey, summary(survey), *args, **options)


def add_layout(survey, project):
    return council_map.add_layout(survey, summary(survey), project)


def export_crew_sheets(survey, *args, **options):
    with closing(Session(Engine.find(), str(survey))) as session:
        return crew.export_crew_sheets(survey, session, *args, **options)


def pages(pdf):
    """The text of each page, with single spaces."""
    text = subprocess.check_output(["pdftotext", "-raw", "-enc", "UTF-8", pdf, "-"]).decode()
    text = unicodedata.normalize("NFKC", text)  # Ligatures become letters again.
    return [" ".join(page.split()) for page in text.split("\f")[:-1]]


def ids(survey, order="id"):
    return [row["id"] for row in select(survey, f"SELECT id FROM missing_ramps ORDER BY {order}")]


@pytest.fixture
def pdf(survey):
    return survey.with_name("carte d'été.pdf")


def zones(project, kinds):
    """A layer of the user's own over the sample town, with a class for each kind."""
    layer = QgsVectorLayer("Point?crs=EPSG:4326&field=kind:string", "Zones", "memory")
    classes = []
    for number, kind in enumerate(kinds):
        feature = QgsFeature(layer.fields())
        feature.setAttributes([kind])
        feature.setGeometry(QgsGeometry.fromWkt(f"POINT({-101.5 + number * 2e-5} 42.2)"))
        layer.dataProvider().addFeature(feature)
        classes.append(
            QgsRendererCategory(kind, QgsSymbol.defaultSymbol(layer.geometryType()), kind)
        )
    layer.setRenderer(QgsCategorizedSymbolRenderer("kind", classes))
    return project.addMapLayer(layer)


def test_the_council_map_has_true_counts_a_legend_and_credits(survey, pdf, engine):
    rejected, built, *standing = ids(survey)
    execute(survey, f"UPDATE missing_ramps SET verdict = 'rejected' WHERE id = '{rejected}'")
    prioritise(engine, survey, "--years", "2")
    engine.run(["stage", str(survey), "built", built])
    export_council_map(survey, pdf, "Ward 3")
    [front] = pages(pdf)
    counts = f"Curb ramps to build: {len(standing)}. Built: 1."
    for words in ("Ward 3", counts, "Not reviewed", "2031", "Streets", "CC0"):
        assert words in front


@pytest.mark.parametrize(("count", "page"), [(2, 0), (30, 1)])
def test_the_legend_has_every_layer_that_is_drawn(survey, pdf, project, count, page):
    kinds = [f"Zone-{number}-" for number in range(count)]
    export_council_map(survey, pdf, background=[zones(project, kinds)])
    assert all(kind in pages(pdf)[page] for kind in kinds)


def test_layers_without_a_heading_stand_apart_in_the_legend(survey, project):
    legend = add_layout(survey, project).itemById("legend")
    *_, apart = legend.model().rootGroup().children()
    assert [node.name() for node in apart.children()] == ["Streets"]
    assert not apart.name().strip()


def test_the_planners_points_lie_between_the_findings_and_the_streets(survey, project):
    _kept, own = own_project(survey)
    points, areas = zones(project, ["School"]), QgsVectorLayer("Polygon", "Parks", "memory")
    order = stacked([own["missing_ramps"], own["streets"]], [areas, points])
    assert order == [own["missing_ramps"], points, own["streets"], areas]


def test_mapillary_is_named_wherever_its_pictures_are_printed(survey, pdf, engine):
    execute(survey, "UPDATE panoramas SET source = 'mapillary'")
    prioritise(engine, survey)
    export_council_map(survey, pdf)
    assert "Mapillary" in pages(pdf)[0]
    sheets = export_crew_sheets(survey, pdf)
    assert " ".join(pages(pdf)).count("Mapillary") == sheets + len(ids(survey))


def test_names_stay_text_on_paper(survey, pdf, engine):
    use_hostile_names(survey)
    prioritise(engine, survey)
    export_council_map(survey, pdf, HOSTILE)
    assert pages(pdf)[0].count(HOSTILE) == 2  # the title and the author
    export_crew_sheets(survey, pdf)
    sheets = pages(pdf)
    assert " ".join(sheets).count(HOSTILE) == 2 * len(ids(survey)) + len(sheets)


def test_any_ranked_points_can_be_printed(tmp_path, engine):
    points, programme, pdf = (tmp_path / name for name in ("p.geojson", "p.gpkg", "p.pdf"))
    points.write_text(json.dumps({"type": "Point", "coordinates": [-101.5, 42.2]}))
    prioritise(engine, points, "--out", str(programme))
    export_council_map(programme, pdf)
    assert "from pictures" not in pages(pdf)[0]
    assert "from p.geojson" in pages(pdf)[0]
    export_crew_sheets(programme, pdf)
    assert "42.200000, -101.500000" in pages(pdf)[0]


def test_the_planners_layout_is_printed_as_edited_with_todays_figures(survey, project, pdf, engine):
    layout = add_layout(survey, project)
    layout.itemById("title").setText("For the meeting in May")
    layout.itemById("date").setText("Item 7b")
    zones(project, ["Downtown"])
    engine.run(["stage", str(survey), "built", ids(survey)[0]])
    export_council_map(survey, pdf, project=project)
    for words in ("For the meeting in May", "Item 7b", "Built: 1.", "Downtown"):
        assert words in pages(pdf)[0]

    layout.itemById("map").setLayers(layout.itemById("map").layers()[:2])
    export_council_map(survey, pdf, "Just once", project=project)
    assert len(layout.itemById("map").layers()) == 2
    assert "Just once" in pages(pdf)[0]
    assert layout.itemById("title").text() == "For the meeting in May"


def test_crew_sheets_keep_an_intersection_together_and_pack_rows_without_pictures(
    survey, pdf, engine
):
    multiply_findings(survey, 30)
    prioritise(engine, survey)
    execute(
        survey,
        "DELETE FROM pictures",
        "DELETE FROM sightings",
        "DELETE FROM panoramas",
        """UPDATE missing_ramps SET package = 'P1', intersection = '', streets = 'X' ||
            ((SELECT count(*) FROM missing_ramps AS m WHERE m.fid < missing_ramps.fid) % 10)""",
    )
    export_crew_sheets(survey, pdf)
    sheets = pages(pdf)
    assert len(sheets) <= 5
    for number in range(10):
        assert [sheet.count(f". X{number}") for sheet in sheets if f". X{number}" in sheet] == [3]


def test_crew_sheets_tell_a_replacement_and_leave_out_what_is_built(survey, pdf, engine):
    [ramp] = select(survey, "SELECT id FROM ramps LIMIT 1")
    verdict = {"verdict": "replace", "reason": "Too steep"}
    engine.serve(str(survey), [{"op": "verdict", "layer": "ramps", "item": ramp["id"], **verdict}])
    prioritise(engine, survey)
    built = next(id_ for id_ in ids(survey) if not id_.endswith("replace"))
    engine.run(["stage", str(survey), "built", built])
    export_crew_sheets(survey, pdf)
    text = " ".join(pages(pdf))
    assert text.count("Replace the ramp: Too steep") == 1
    assert f"{built} " not in text


def test_crew_sheets_ring_the_spot_that_a_ramp_was_moved_to(survey, pdf, engine, monkeypatch):
    prioritise(engine, survey)
    [ramp] = select(survey, "SELECT * FROM missing_ramps ORDER BY rank LIMIT 1")
    drawn, ringed = [], crew.ringed_base64
    monkeypatch.setattr(crew, "ringed_base64", lambda seen: drawn.append(seen) or ringed(seen))
    export_crew_sheets(survey, pdf, packages=[ramp["package"]])
    before, drawn[:] = list(drawn), []
    spot = {"lon": ramp["found_lon"] + 1e-5, "lat": ramp["found_lat"] + 1e-5}
    engine.serve(str(survey), [{"op": "move", "item": ramp["id"], **spot}])
    export_crew_sheets(survey, pdf, packages=[ramp["package"]])
    assert sum(seen not in before for seen in drawn) == 1


def test_crew_sheets_hold_each_ramp_once_under_its_package(survey, pdf, engine):
    prioritise(engine, survey, "--quota", "5")
    ramps = select(survey, "SELECT id, package, year FROM missing_ramps")
    count = export_crew_sheets(survey, pdf)
    sheets = pages(pdf)
    assert len(sheets) == count > 1
    for ramp in ramps:
        [sheet] = [sheet for sheet in sheets if f"{ramp['id']} " in sheet]
        assert f"Work package {ramp['package']} " in sheet
    assert " ".join(sheets).count("Taken 2025-06-14") == len(ramps)
    assert pdf.read_bytes().count(b"/Subtype /Image") >= len(ramps)

    export_crew_sheets(survey, pdf, year=2031)
    assert " ".join(pages(pdf)).count("Notes") == sum(ramp["year"] == 2031 for ramp in ramps)
    with pytest.raises(MapError, match="1999"):
        export_crew_sheets(survey, pdf, year=1999)
    with pytest.raises(MapError, match="No work package X"):
        export_crew_sheets(survey, pdf, packages=["X"])


def test_a_ramp_added_after_ranking_is_not_left_off(survey, pdf, engine):
    prioritise(engine, survey)
    [reply] = engine.serve(str(survey), [{"op": "add", "lon": -101.4995, "lat": 42.2003}])
    export_crew_sheets(survey, pdf)
    [page] = [page for page in pages(pdf) if reply["changed"][0]["item"] in page]
    assert "Found since the last ranking" in page


def test_a_refusal_or_a_cancel_leaves_the_old_pdf(survey, pdf, engine):
    pdf.write_text("old")
    with pytest.raises(MapError, match="Prioritize it first"):
        export_crew_sheets(survey, pdf)
    with pytest.raises(MapError, match="cannot be written"):
        export_council_map(survey, pdf / "map.pdf")
    prioritise(engine, survey)
    feedback = QgsFeedback()
    feedback.progressChanged.connect(lambda percent: percent and feedback.cancel())
    for export in (export_crew_sheets, export_council_map):
        with pytest.raises(CancelledError):
            export(survey, pdf, feedback=feedback)
    assert pdf.read_text() == "old"
    assert not list(pdf.parent.glob(".*"))


def test_pages_are_laid_out_on_the_main_thread(provider, survey, pdf, project, monkeypatch):
    parks, threads, lay_out = zones(project, ["Park"]), [], council_map._layout
    metadata = parks.metadata()
    metadata.setRights(["(c) Parks Department"])
    parks.setMetadata(metadata)

    def watched(*arguments):
        threads.append(threading.current_thread())
        return lay_out(*arguments)

    monkeypatch.setattr(council_map, "_layout", watched)
    runner = Runner(project)
    runner.start("councilmap", {"SURVEY": str(survey), "BACKGROUND": [parks], "OUTPUT": str(pdf)})
    assert threads == [threading.main_thread()]
    assert not runner.running
    assert "(c) Parks Department" in pages(pdf)[0]


def test_a_pdf_that_was_cut_short_replaces_nothing(pdf):
    def cut_short(draft, settings):
        Path(draft).write_bytes(b"%PDF-1.4 and then the disk was full")
        return QgsLayoutExporter.ExportResult.Success

    pdf.write_text("old")
    with pytest.raises(MapError, match="disk has room"):
        write_pdf(pdf, cut_short, None)
    assert pdf.read_text() == "old"

"""Input past a stated limit gets one sentence. Those of downloads are in tests/imagery."""

import zipfile
from pathlib import Path

import pytest
from click.testing import CliRunner

from rampgap.geo.priority_scheme import Layer
from rampgap.survey import import_points, prioritize, read_scheme
from rampgap.survey.cli._main import main
from support.findings import lonlat, saved
from support.photos import gpano, jpeg, write

CROWD = 9000


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("limits")
    scheme = read_scheme()
    scheme.factors[0].layers.append(Layer(saved(folder / "three.gpkg", [(0, 0), (50, 0), (99, 0)])))
    prioritize(folder / "three.gpkg", scheme, folder / "s.gpkg")
    (folder / "crowd.csv").write_text("lon,lat\n" + "{},{}\n".format(*lonlat(0, 0)) * CROWD)
    for name in "then", "now":
        import_points(folder / "crowd.csv", folder / f"{name}.gpkg")
    (folder / "note.csv").write_text(f"id,note\nM-1,{'x' * 2001}\n")
    (folder / "reason.csv").write_text(f"id,verdict,reason\nM-1,rejected,{'x' * 2001}\n")
    with zipfile.ZipFile(folder / "packed.xlsx", "w", zipfile.ZIP_DEFLATED) as book:
        book.writestr("xl/worksheets/sheet1.xml", " " * 100_000)
    (folder / "marks.csv").write_text("image,x,y,label\nphotos/a.jpg,0.5,0.5,hydrant\n")
    write(folder, {"photos/a.jpg": jpeg(xmp=gpano()), "day.gpx": b"<gpx/>"})
    write(folder, {f"frames/train/{name}.jpg": b"" for name in "ab"})
    return folder


def refusal(folder, monkeypatch, arguments):
    monkeypatch.chdir(folder)
    before = set(Path().iterdir())
    result = CliRunner().invoke(main, arguments.split(), catch_exceptions=False)
    assert result.exit_code == 1
    assert set(Path().iterdir()) == before
    last = result.stderr.splitlines()[-1]
    assert last.startswith("Error: ")
    return last


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("intersections crowd.csv --out new.gpkg", "as many as 9,000 within 5 m"),
        ("compare then.gpkg now.gpkg --out new.gpkg", "as many as 9,000 within 4 m"),
        ("merge s.gpkg note.csv", "over 2,000 characters"),
        ("merge s.gpkg reason.csv", "over 2,000 characters"),
        (f"prioritize s.gpkg --scenario {'x' * 81}", "1 to 80 characters"),
        ("prioritize s.gpkg --years 101", "<= 100"),
        ("inventory s.gpkg three.gpkg --distance 51 --out new.gpkg", "up to 50 m"),
        ("locate crowd.csv --cluster-distance 1001 --out new.gpkg", "up to 1000 m"),
    ],
)
def test_just_past_a_limit(files, monkeypatch, arguments, cause):
    assert cause in refusal(files, monkeypatch, arguments)


@pytest.mark.parametrize(
    ("limit", "lowered_to", "arguments", "cause"),
    [
        ("geo.io.layers.MAX_FEATURES", 2, "points three.gpkg --out new.gpkg", "over 2 features"),
        ("geo.io.tables.MAX_BYTES", 9999, "points crowd.csv --out new.gpkg", "split it"),
        ("geo.io.tables.MAX_BYTES", 9999, "points packed.xlsx --out new.gpkg", "split it"),
        ("geo.io.workbook.MAX_ROWS", 2, "export s.gpkg --out new.xlsx", "than Excel holds"),
        ("geo.places.places.MOST_STREETS", 2, "intersections three.gpkg --out new.gpkg", "most 2;"),
        ("survey.reports.imported.MOST_POINTS", 2, "points three.gpkg --out new.gpkg", "most 2;"),
        (
            "survey.reports.documents.report.MOST_BARRIERS",
            2,
            "report s.gpkg --out new.docx",
            "at most 2 barriers",
        ),
        (
            "imagery.folder.gpx.MAX_BYTES",
            2,
            "scan --source folder --images photos --poses day.gpx --out new.gpkg",
            "split it by day",
        ),
        (
            "model.memex.frames.MAX_FRAMES",
            1,
            "evaluate --context-challenge frames --out new",
            "over 1 pictures",
        ),
        (
            "survey.models.train.MOST_PHOTOS",
            0,
            "train --annotations marks.csv --out new.safetensors",
            "over 0 photos",
        ),
    ],
)
def test_past_a_limit_that_is_lowered_for_speed(
    files, monkeypatch, limit, lowered_to, arguments, cause
):
    monkeypatch.setattr(f"rampgap.{limit}", lowered_to)
    assert cause in refusal(files, monkeypatch, arguments)


def test_a_crowd_at_one_spot_can_still_be_ranked(files, tmp_path):
    scheme = read_scheme()
    scheme.factors[0].layers.append(Layer(str(files / "three.gpkg")))
    ranking = prioritize(files / "crowd.csv", scheme, tmp_path / "ranked.gpkg")
    assert sum(total.ramps for total in ranking.totals) == CROWD


def test_running_out_of_memory_is_no_traceback(files, monkeypatch):
    monkeypatch.setattr("rampgap.survey.reports.export.credits_of", lambda _: bytearray(2**60))
    assert "ran out of memory" in refusal(files, monkeypatch, "export s.gpkg --out new.csv")

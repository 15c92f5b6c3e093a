"""The engine works on a survey while QGIS holds its layers, and QGIS reads what it exports."""

import os
import subprocess
from pathlib import Path

import pytest
from qgis.core import QgsVectorLayer

from rampgap.plugin.engine.launcher import encode, parse
from rampgap.plugin.maps.layers import add_survey, refresh, survey_layers

SCAN = """
import pathlib, sys
from support.blobs import BlobModel
from support.surveys import scanned_survey
scanned_survey(pathlib.Path(sys.argv[1]), BlobModel(blind_to=sys.argv[2]))
"""


def scan(engine, folder, blind_to=""):
    environment = engine.environment | {"PYTHONPATH": os.fspath(Path(__file__).parents[1])}
    subprocess.run([engine.python, "-c", SCAN, folder, blind_to], env=environment, check=True)


def test_verdicts_outlast_a_crash_and_a_new_model_under_open_layers(engine, project, tmp_path):
    survey = tmp_path / "survey.gpkg"
    scan(engine, tmp_path)
    add_survey(survey, project)
    layer = survey_layers(survey, project)["missing_ramps"]
    drawing = layer.getFeatures()  # Left half read, as during a slow repaint.
    judged, moved = next(drawing), next(drawing)
    spot = moved.geometry().asPoint()
    requests = [
        {"op": "verdict", "item": judged["id"], "verdict": "not_required", "reason": "=Privé"},
        {"op": "move", "item": moved["id"], "lon": spot.x(), "lat": spot.y() + 1e-5},
    ]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "env": engine.environment}
    with subprocess.Popen(engine.command(["serve", str(survey)]), **pipes) as server:
        server.stdin.write(encode(*requests))
        server.stdin.flush()
        assert all(parse(server.stdout.readline().decode())["ok"] for _ in requests)
        server.kill()
    scan(engine, tmp_path, blind_to="missing_ramp")
    drawing.close()

    refresh(survey, project)
    assert {feature.id() for feature in layer.getFeatures()} == {judged.id(), moved.id()}
    assert layer.getFeature(judged.id())["reason"] == "=Privé"
    assert layer.getFeature(moved.id()).geometry().asPoint().y() == spot.y() + 1e-5

    for ending in ("shp", "geojson", "gpkg"):
        out = str(tmp_path / f"été 2027.{ending}")
        engine.run(["export", str(survey), "--all", "--out", out])
        exported = {row["id"]: row for row in QgsVectorLayer(out).getFeatures()}
        assert exported[judged["id"]]["reason"] == "=Privé"
        latitude = exported[moved["id"]].geometry().asPoint().y()
        assert latitude == pytest.approx(spot.y() + 1e-5, abs=1e-7)

"""A scan into an existing survey goes on with that survey's model and table of poses."""

import json
import shutil

import pytest
from click.testing import CliRunner

from rampgap.imagery.town import TownOptions, make_town
from rampgap.model.registry import NAMED
from rampgap.survey import Model, Survey
from rampgap.survey.cli._main import main
from support.blobs import BlobModel, blob_picture

TOWN = make_town(11, TownOptions(junctions=1))
POSES = ("--poses", "poses.csv", "--pose-field", "heading=Kurs")


@pytest.fixture
def loaded(tmp_path, monkeypatch):
    """The names of the models that read pictures. The photos hold no position."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "photos").mkdir()
    rows = ["image,lon,lat,Kurs"]
    for view in TOWN.views:
        (tmp_path / "photos" / f"{view.name}.jpg").write_bytes(blob_picture(TOWN, view))
        rows.append(f"{view.name}.jpg,{view.lon},{view.lat},{view.heading}")
    (tmp_path / "poses.csv").write_text("\n".join(rows))
    names = []
    monkeypatch.setattr(Model, "info", lambda model: BlobModel(model.name).info())
    monkeypatch.setattr(Model, "load", lambda model: names.append(model.name) or BlobModel().load())
    return names


def scan(*options):
    """The last event of each kind."""
    arguments = ["--json", "scan", "--source", "folder", "--images", "photos", "--out", "s.gpkg"]
    done = CliRunner().invoke(main, [*arguments, *options], catch_exceptions=False)
    return {event["event"]: event for event in map(json.loads, done.stdout.splitlines())}


@pytest.mark.usefixtures("loaded")
@pytest.mark.parametrize("again", [(), POSES[:2]])
def test_the_table_of_poses_and_its_columns_are_recalled(again):
    first = scan(*POSES)["result"]
    assert first["panoramas"] == len(TOWN.views)
    assert scan(*again)["result"] == first
    with Survey.open("s.gpkg") as survey:
        [source] = survey.setting("sources").values()
    assert source["pose_fields"] == [["heading", "Kurs"]]


@pytest.mark.usefixtures("loaded")
def test_a_table_that_is_gone_is_named(tmp_path, caplog):
    scan(*POSES)
    (tmp_path / "poses.csv").unlink()
    scan()
    assert "poses.csv is gone" in caplog.text


def test_the_model_is_recalled_until_another_is_named(loaded, tmp_path):
    ours = shutil.copy(NAMED["default"], str(tmp_path.resolve() / "ours.safetensors"))
    scan(*POSES, "--model", "ours.safetensors")
    scan()
    assert loaded[-1] == ours

    (tmp_path / "ours.safetensors").unlink()
    assert "ours.safetensors, which is not there" in scan()["error"]["message"]
    scan("--model", "default")
    assert "error" not in scan()
    assert loaded[-1] == "default"

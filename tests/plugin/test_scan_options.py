import shutil
from functools import partial
from pathlib import Path

import pytest
from qgis.core import QgsVectorLayer

from support.sample_survey import execute

FOLDER = 2


@pytest.fixture
def scan(run_step, engine, demo, tmp_path):
    (tmp_path / "photos").mkdir()
    shutil.copy(next(Path(demo, "town/images").iterdir()), tmp_path / "photos")
    paths = {"IMAGES": str(tmp_path / "photos"), "OUTPUT": str(tmp_path / "survey.gpkg")}
    return partial(run_step, "scan", SOURCE=FOLDER, LOAD=False, **paths)


@pytest.mark.parametrize(
    ("option", "named"),
    [
        ({"DETECTOR": "nowhere"}, "nowhere"),
        ({"DEVICE": "abacus"}, "abacus"),
        ({"CLOCK_OFFSET": -7}, "needs a GPX track"),
    ],
)
def test_a_mistaken_option_is_named_by_the_engine(scan, option, named):
    with pytest.raises(RuntimeError, match=named):
        scan(**option)


def test_the_tilt_reaches_the_survey_and_stays_when_it_is_left_out(scan):
    scan(TILT="never")
    settings = QgsVectorLayer(scan()["OUTPUT"] + "|layername=settings")
    assert any('"tilt": "never"' in row["value"] for row in settings.getFeatures())


def test_a_survey_whose_model_is_gone_goes_on_only_with_the_starter(scan):
    survey = scan()["OUTPUT"]
    gone = '{"name": "/nowhere/ours.safetensors"}'
    execute(survey, f"UPDATE settings SET value = '{gone}' WHERE id = 'chosen_model'")
    with pytest.raises(RuntimeError, match="which is not there"):
        scan()
    assert "Pictures: 1" in scan(STARTER=True)["SUMMARY"]

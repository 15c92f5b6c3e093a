"""What differs on Windows, through the command line. `make test-windows` runs these under Wine."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import geopandas as gpd
import pytest
from click.testing import CliRunner

from rampgap.errors import SurveyError
from rampgap.survey import Survey
from rampgap.survey.cli._main import main
from rampgap.survey.store.lock import open_for_scan
from support.surveys import scanned_survey

pytestmark = pytest.mark.skipif(os.name != "nt", reason="needs Windows: run `make test-windows`")

NAME = "Zoë Łęcka 東"
"""No single code page of Windows has all these letters."""


@pytest.fixture(scope="module")
def scanned(tmp_path_factory):
    home = tmp_path_factory.mktemp("Users") / NAME
    home.mkdir()
    return scanned_survey(home)


@pytest.fixture
def survey(scanned, tmp_path):
    (tmp_path / NAME).mkdir()
    return Path(shutil.copy(scanned, tmp_path / NAME))


def run(*arguments):
    """The command's last event."""
    done = CliRunner().invoke(main, ["--json", *map(str, arguments)], catch_exceptions=False)
    return json.loads(done.stdout.splitlines()[-1])


def findings(survey):
    with Survey.open(survey) as opened:
        return len(opened.read("missing_ramps"))


@pytest.mark.parametrize("ending", [".csv", ".xlsx", ".shp", ".gpkg", ".geojson"])
def test_an_export_that_is_open_elsewhere_is_kept_and_named(survey, ending):
    out = survey.with_name(f"list{ending}")
    assert run("export", survey, "--out", out)["event"] == "result"
    before = {file.name: file.read_bytes() for file in out.parent.glob("list.*")}
    with out.open("rb"):  # As Excel does, this forbids replacing it.
        refusal = run("export", survey, "--out", out, "--overwrite")
    assert refusal["message"].startswith(f"{out} cannot be replaced; close it in other programs")
    left = {file.name: file.read_bytes() for file in out.parent.iterdir() if file != survey}
    assert left == before
    assert run("export", survey, "--out", out, "--overwrite")["event"] == "result"


def test_a_survey_that_is_open_elsewhere_is_still_written(scanned, survey):
    shutil.copytree(scanned.with_name("photos"), survey.with_name("photos"))
    with survey.open("rb"):
        assert findings(scanned_survey(survey.parent)) == findings(scanned) > 0


def test_files_may_lie_on_another_drive(survey, monkeypatch):
    """Wine's Z: holds all of Linux's files, and so a second way to C:'s."""
    if "WINEPREFIX" not in os.environ:
        pytest.skip("needs Wine's second drive")
    elsewhere = Path(f"Z:{os.environ['WINEPREFIX']}/drive_c", *survey.parent.parts[1:])
    monkeypatch.chdir(elsewhere)
    assert Path.cwd().drive != survey.drive
    school = survey.with_name("school.geojson")
    school.write_text(json.dumps({"type": "Point", "coordinates": [-101.5, 42.2]}))
    assert run("prioritize", survey, "--factor", f"government={school}")["event"] == "result"
    assert run("export", survey, "--out", "list.shp")["event"] == "result"
    assert gpd.read_file(survey.with_name("list.shp"))["rank"].max() == findings(survey)


def test_a_path_may_be_spelled_in_any_letter_case(survey):
    refusal = run("export", survey, "--out", str(survey).swapcase(), "--overwrite")
    assert "is a survey, which is never overwritten" in refusal["message"]


def test_long_paths_are_scanned_into_and_exported_to(scanned, tmp_path):
    """Wine 8 cannot resolve a path of over 260 characters, as a scan must."""
    deep = tmp_path / "Public Works - Transition Plan ".ljust(215 - len(str(tmp_path)), "x")
    shutil.copytree(scanned.with_name("photos"), deep / "photos")
    out = deep / "Exports for the council's committee on accessibility" / "list.shp"
    assert len(str(out)) > 260
    assert run("export", scanned_survey(deep), "--out", out)["event"] == "result"
    assert len(gpd.read_file(out)) == findings(scanned)


@pytest.fixture
def limited(monkeypatch):
    """Wine lets Python make a path of any length; Windows, only one that is spelled for it."""

    def hold(name, longest):
        call = getattr(os, name)

        def held(*arguments):
            paths = [str(each) for each in arguments if isinstance(each, Path)]
            if any(len(path) > longest and not path.startswith("\\\\?\\") for path in paths):
                raise FileNotFoundError(2, "Path not found", paths[0], 3, paths[-1])
            return call(*arguments)

        monkeypatch.setattr(os, name, held)

    hold("mkdir", 247)
    hold("replace", 259)


@pytest.mark.usefixtures("limited")
@pytest.mark.parametrize("ending", [".csv", ".xlsx", ".shp", ".gpkg", ".geojson"])
def test_an_export_may_be_as_long_a_path_as_windows_allows(survey, ending):
    deep = survey.with_name("Exports ".ljust(234 - len(str(survey.parent)), "x"))
    deep.mkdir()
    assert run("export", survey, "--out", deep / f"list{ending}")["event"] == "result"
    assert len(gpd.read_file(deep / f"list{ending}")) >= findings(survey)
    before = set(deep.iterdir())
    assert all(file.name.startswith("list") for file in before)

    refusal = run("export", survey, "--out", deep / f"{'long ' * 5}list{ending}")
    assert "too long a path for Windows" in refusal["message"]
    assert set(deep.iterdir()) == before


@pytest.mark.usefixtures("limited")
def test_an_audit_may_become_a_survey_at_such_a_path(survey):
    deep = survey.with_name("Audits ".ljust(234 - len(str(survey.parent)), "x"))
    deep.mkdir()
    (deep / "a.csv").write_text("lon,lat\n-101.5,42.2")
    assert run("points", deep / "a.csv", "--out", deep / "audit.gpkg")["event"] == "result"
    assert findings(deep / "audit.gpkg") == 1


def test_a_console_that_is_not_utf_8_gets_the_message(survey):
    command = [
        sys.executable,
        "-m",
        "rampgap",
        "export",
        survey,
        "--out",
        survey.with_name("a.csv"),
    ]
    done = subprocess.run(
        command, env={**os.environ, "PYTHONIOENCODING": "cp850"}, capture_output=True
    )
    assert done.returncode == 0, done.stderr
    assert "Zoë" in done.stdout.decode("cp850")


def test_review_speaks_utf_8_whatever_the_code_page(survey):
    with Survey.open(survey) as opened:
        item = opened.read("missing_ramps")["id"][0]
    request = {"op": "verdict", "item": item, "verdict": "confirmed", "note": NAME}
    line = json.dumps(request, ensure_ascii=False).encode() + b"\r\n"
    command = [sys.executable, "-m", "rampgap", "serve", survey]
    subprocess.run(command, input=line, capture_output=True, check=True)
    with Survey.open(survey) as opened:
        assert NAME in opened.read("missing_ramps")["note"].tolist()


def test_a_killed_engine_lets_go_of_the_survey(survey):
    hold = (
        "import sys; from rampgap.survey.store.lock import open_for_scan\n"
        "with open_for_scan(sys.argv[1]): print(flush=True); sys.stdin.read()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", hold, survey], **pipes) as engine:
        engine.stdout.readline()
        with pytest.raises(SurveyError, match="Another scan"), open_for_scan(survey):
            pass
        engine.kill()
        engine.wait()
    with open_for_scan(survey):
        pass
    moved = survey.rename(survey.with_name("moved.gpkg"))
    assert list(survey.parent.iterdir()) == [moved]

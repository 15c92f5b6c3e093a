"""What users get: the plugin's ZIP, and the wheel that set-up builds from it."""

import ast
import configparser
import json
import subprocess
import sys
import sysconfig
import tomllib
import venv
import zipfile
from pathlib import Path, PurePosixPath

import pytest

ROOT = Path(__file__).parents[2]
ENGINE = ("geo", "imagery", "model", "survey")
SHARED = ("errors", "paths", "results", "vocabulary")
INSIDE_QGIS = [
    *(ROOT / f"{name}.py" for name in ("__init__", *SHARED)),
    *sorted(ROOT.glob("plugin/**/*.py")),
]


def run(*command, cwd=None):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    return Path(run(sys.executable, ROOT / "tools" / "plugin_zip.py", folder).strip())


@pytest.fixture(scope="module")
def names(archive):
    return zipfile.ZipFile(archive).namelist()


def unpack(archive, folder):
    zipfile.ZipFile(archive).extractall(folder)
    return folder / "rampgap"


@pytest.fixture(scope="module")
def wheel(archive, tmp_path_factory):
    source = unpack(archive, tmp_path_factory.mktemp("source"))
    run(sys.executable, "-m", "build", "--wheel", "--no-isolation", cwd=source)
    (built,) = source.glob("dist/*.whl")
    return built


def test_the_zip_is_laid_out_as_the_plugin_repository_demands(archive, names):
    assert archive.stat().st_size < 25_000_000
    assert {name.split("/")[0] for name in names} == {"rampgap"}
    assert {"rampgap/__init__.py", "rampgap/metadata.txt", "rampgap/LICENSE"} <= set(names)
    for path in map(PurePosixPath, names):
        assert not {"tests", "__pycache__", "__MACOSX", ".git", ".."} & set(path.parts)
        assert path.suffix not in {".pyc", ".exe", ".dll", ".so", ".sh", ".bat"}


def test_the_metadata_is_complete_and_of_the_engines_version(names):
    parser = configparser.ConfigParser()
    parser.read(ROOT / "metadata.txt", encoding="utf-8")
    metadata = parser["general"]
    required = "name description qgisMinimumVersion author email about tracker repository homepage"
    assert all(metadata.get(key) for key in required.split())
    assert f"rampgap/{metadata['icon']}" in names
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert metadata["version"] == project["version"]


def test_bandit_finds_nothing_in_the_zip(archive, tmp_path):
    scan = [sys.executable, "-m", "bandit", "--quiet", "--exit-zero", "--format", "json", "-r", "."]
    report = json.loads(run(*scan, cwd=unpack(archive, tmp_path)))
    found = [f"{r['filename']}:{r['line_number']} {r['test_id']}" for r in report["results"]]
    assert found + report["errors"] == []
    assert report["metrics"]["_totals"]["loc"] > 1000


def test_detect_secrets_finds_nothing_in_the_zip(archive, tmp_path):
    scan = [sys.executable, "-m", "detect_secrets", "scan", "--all-files", "--no-verify"]
    assert json.loads(run(*scan, cwd=unpack(archive, tmp_path)))["results"] == {}


def test_the_wheel_holds_the_whole_engine_and_no_plugin(wheel, names):
    expected = {
        name
        for name in names
        if name.split("/")[1] in ENGINE or (name.count("/") == 1 and name.endswith(".py"))
    }
    packed = {name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name}
    assert packed == expected
    assert any(name.endswith(".safetensors") for name in packed)


def test_the_installed_wheel_runs_outside_the_checkout(wheel, tmp_path):
    venv.create(tmp_path / "env", symlinks=True)
    programs = tmp_path / "env" / "bin"
    pip = [sys.executable, "-m", "pip", "--python", programs / "python"]
    run(*pip, "install", "--no-deps", "--no-index", wheel)
    # The libraries are borrowed. The editable install's hook does not come along with them.
    (packages,) = tmp_path.glob("env/lib/*/site-packages")
    (packages / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    where = run(programs / "python", "-I", "-c", "import rampgap; print(rampgap.__file__)")
    assert where.startswith(str(packages))
    assert "is ready" in run(programs / "rampgap", "doctor", cwd=tmp_path)


def imported_by(path):
    """Absolute names, with relative imports resolved."""
    package = ["rampgap", *path.relative_to(ROOT).parent.parts]
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = package[: len(package) + 1 - node.level] if node.level else []
            yield from (".".join(filter(None, [*base, node.module, a.name])) for a in node.names)


def test_the_plugin_imports_only_qgis_and_the_standard_library():
    allowed = {"qgis", *sys.stdlib_module_names} - {"tomllib"}
    strays = [
        (path.name, name)
        for path in INSIDE_QGIS
        for name in imported_by(path)
        if name.split(".")[0] not in allowed
        and not name.startswith(tuple(f"rampgap.{module}." for module in ("plugin", *SHARED)))
    ]
    assert strays == []


def test_the_plugin_is_valid_python_3_9():
    for path in INSIDE_QGIS:
        ast.parse(path.read_text(encoding="utf-8"), path, feature_version=(3, 9))
    # vermin also knows in which release each function and argument of the library came.
    vermin = Path(sysconfig.get_path("scripts"), "vermin")
    run(vermin, "--target=3.9-", "--violations", "--no-tips", "--processes=1", *INSIDE_QGIS)

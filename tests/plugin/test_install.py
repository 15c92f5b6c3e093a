"""Set-up's choices and refusals. test_desktop.py runs it for real."""

import shutil
import subprocess
import sys
from types import SimpleNamespace

import pytest

from rampgap.plugin.engine import gpu
from rampgap.plugin.engine.environment import child_environment
from rampgap.plugin.engine.install import Installer, notice, qgis_pip, qgis_python, torch_source
from rampgap.plugin.engine.process import EngineError


@pytest.mark.parametrize(
    ("card", "build"),
    [
        ("580.65.06, 8.6", "cu130"),
        ("581.42, 12.0\n581.42, 6.1", "cu130"),
        ("581.42, 6.1", "cu126"),
        ("566.03, 8.9", "cu126"),
        ("572.16, 12.0", "cpu"),
        ("470.256.02, 7.5", "cpu"),
        ("No devices were found", "cpu"),
    ],
)
def test_the_build_of_torch_suits_card_and_driver(card, build):
    assert gpu.build_for(card) == build


def test_the_driver_is_asked_and_a_broken_one_means_the_cpu(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert gpu.torch_build({}) == "cpu"
    tool = tmp_path / "nvidia-smi"
    tool.write_text("#!/bin/sh\necho '580.65.06, 8.6'")
    tool.chmod(0o755)
    assert gpu.torch_build({}) == "cu130"
    tool.write_text("#!/bin/sh\nexit 9")
    assert gpu.torch_build({}) == "cpu"


def test_torch_comes_from_its_makers_index_only_when_it_must():
    assert torch_source("cpu", "win32", []) == []
    assert torch_source("cpu", "darwin", []) == []
    assert torch_source("cpu", "linux", [])[-1].endswith("/whl/cpu")
    assert torch_source("cu130", "win32", ["global.cert='office.pem'"])[-1].endswith("/whl/cu130")
    assert torch_source("cpu", "linux", ["global.index-url='https://mirror.example.org'"]) == []


def test_python_is_found_when_qgis_is_the_executable(monkeypatch):
    monkeypatch.setattr(sys, "executable", shutil.which("qgis"))
    version = subprocess.check_output([qgis_python(), "-c", "import sys; print(sys.version)"])
    assert version.decode().strip() == sys.version


def test_pip_runs_even_where_qgis_has_none_installed(monkeypatch):
    monkeypatch.setattr(sys, "path", [path for path in sys.path if "site-packages" not in path])
    printed = subprocess.check_output([qgis_python(), *qgis_pip(), "install", "--help"], text=True)
    assert "--only-binary" in printed


def test_a_full_disk_is_refused_before_anything_is_removed(tmp_path, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=10**9))
    (tmp_path / "old").touch()
    with pytest.raises(EngineError, match="needs 3 GB free"):
        Installer(tmp_path, child_environment(), print).install(use_gpu=False)
    assert (tmp_path / "old").exists()


def test_the_notice_says_what_the_model_learnt_from():
    for words in ("Google Street View", "Project Sidewalk", "model-labelled", "no Google fetcher"):
        assert words in notice()

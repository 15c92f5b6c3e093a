"""The real pip and micromamba, and QGIS's own client, meet what goes wrong in an office.

What is installed is a miniature of the engine, from a package index on loopback.
"""

import hashlib
import os
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from qgis.core import QgsNetworkAccessManager, QgsSettings
from qgis.PyQt.QtCore import QLockFile

from rampgap.plugin import settings
from rampgap.plugin.engine import computer, gpu, install, micromamba, recipe
from rampgap.plugin.engine.install import Installer, lacks_model, provide_for
from rampgap.plugin.engine.launcher import Engine
from rampgap.plugin.engine.process import EngineError, never
from support.loopback import Response, Server, closed_port_url, web_page
from support.office import PackageIndex, refusing_proxy

TOOLS = Path(__file__).parents[2] / ".tools" / "installer" / "bin"
pytestmark = pytest.mark.skipif(not TOOLS.is_dir(), reason="run `make test-plugin`")

PROJECT = """
[project]
name = "rampgap"
version = "1"
dependencies = ["alpha", "beta>=1", "torch>=1", "huggingface_hub"]
[tool.setuptools]
py-modules = ["rampgap"]
"""
DOCTOR = """
import os, sys, alpha, beta
if "--no-model" not in sys.argv:
    import torch, huggingface_hub
    if "FAULT" in os.environ:
        sys.exit(print('{"event": "error", "message": "The device gave no number."}') or 1)
print('{"event": "result", "message": "ready"}')
"""
PROGRAM = b"#!/bin/sh\necho 'It fell over.' >&2; exit 3"


@pytest.fixture
def index():
    with PackageIndex() as index:
        yield index


@pytest.fixture
def events():
    return []


@pytest.fixture
def bare(tmp_path, monkeypatch, index, events):
    """An installer with nothing in its folder, whose programs read no settings but these."""
    source = tmp_path / "plugin"
    source.mkdir()
    (source / "pyproject.toml").write_text(PROJECT)
    (source / "rampgap.py").write_text(DOCTOR)
    (source / "constraints.txt").write_text("alpha==1.0\nbeta==1.0\ntorch==1.0\n")
    home = tmp_path / "Zoë à Lyon" / "engine"
    monkeypatch.setattr(settings, "ROOT", source)
    monkeypatch.setattr(install, "engine_home", lambda: home)
    monkeypatch.setattr(gpu, "nvidia_tool", lambda: None)
    environment = {
        "HOME": str(tmp_path),
        "PIP_CONFIG_FILE": os.devnull,
        "PIP_INDEX_URL": index.url,
        "PIP_TRUSTED_HOST": "127.0.0.1",  # Or pip would keep nothing that came without TLS.
        "PIP_RETRIES": "1",
        "PIP_RESUME_RETRIES": "1",
        "MAMBA_CHANNEL_ALIAS": closed_port_url().replace("http", "https"),
    }
    return Installer(home, environment, events.append)


@pytest.fixture
def installer(bare):
    """One whose Python is there: it borrows pip and setuptools."""
    venv = ["-I", "-m", "venv", "--without-pip", "--system-site-packages", bare.home]
    subprocess.run([TOOLS / "python", *venv], check=True)
    (bare.home / "rampgap-python.txt").write_text(recipe._python_note())
    return bare


def having(installer, **variables):
    return replace(installer, environment={**installer.environment, **variables})


def fails_with(words, step):
    with pytest.raises(EngineError, match=words) as failure:
        step()
    assert "\n" not in str(failure.value)
    assert ". " not in str(failure.value)


def test_the_model_comes_only_when_a_command_needs_it(installer, index):
    engine = Engine(installer.recipe.python, installer.environment)
    assert installer.install_engine() == "ready"
    for command in (["prioritize"], ["export"], ["scan", "--estimate"]):
        provide_for(engine, command, print, never)
    provide_for(replace(engine, python=sys.executable), ["scan"], print, never)
    assert index.downloads() == ["alpha", "beta"]
    assert lacks_model(engine)

    index.dropped = ["torch"]
    fails_with("A download broke off", lambda: provide_for(engine, ["scan"], print, never))
    assert lacks_model(engine)
    index.dropped = []
    provide_for(engine, ["scan"], print, never)
    assert not lacks_model(engine)
    index.requests.clear()
    provide_for(engine, ["train"], print, never)
    assert index.requests == []
    assert not installer.recipe.downloads.exists()


def test_set_up_goes_on_after_a_dropped_download_and_a_full_disk(installer, index):
    index.dropped = ["beta"]
    fails_with("A download broke off", installer.install_engine)
    index.dropped = []
    copy = settings.ROOT / "rampgap.py"
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(shutil, "copytree", lambda *_, **__: shutil.copyfile(copy, "/dev/full"))
        fails_with("The disk that holds .*Lyon is full", installer.install_engine)
    assert installer.install_engine() == "ready"
    assert index.downloads().count("alpha") == 1


def test_a_model_that_fails_its_trial_is_tried_again_without_a_download(installer, index):
    installer.install_engine()
    fails_with("^The device gave no number", having(installer, FAULT="1").install_model)
    assert installer.install_model() == "ready"
    assert index.downloads().count("torch") == 1


def test_a_library_that_was_cut_short_is_installed_again(installer):
    installer.install_engine()
    (module,) = installer.home.glob("lib/*/site-packages/alpha.py")
    module.unlink()
    (module.parent / "alpha-1.0.dist-info" / "INSTALLER").unlink()
    assert installer.install_engine() == "ready"


@pytest.mark.parametrize("program", ["pip", "micromamba"])
@pytest.mark.parametrize(
    ("trouble", "words"),
    [
        (407, "wants a user name and password"),
        (403, "refused a download"),
        ("dead proxy", "proxy does not answer"),
        ("no server", "cannot be reached"),
    ],
)
def test_network_trouble_is_named(request, events, program, trouble, words):
    installer = request.getfixturevalue("installer" if program == "pip" else "bare")
    away = closed_port_url()
    variables = {
        "PIP_INDEX_URL": away.replace("http", "https"),
        "PATH": str(TOOLS),
    }
    with refusing_proxy(trouble) as proxy:
        if trouble != "no server":
            address = away if trouble == "dead proxy" else proxy
            variables["https_proxy"] = address.replace("//", "//clerk:hunter2@")
        fails_with(words, having(installer, **variables).install_engine)
    assert "hunter2" not in str(events)


def test_a_mirror_without_the_tested_release_is_named(installer):
    (settings.ROOT / "constraints.txt").write_text("alpha==2.0")
    fails_with("offers no tested build", installer.install_engine)


def test_a_second_set_up_waits_its_turn(installer):
    lock = QLockFile(str(installer.home.with_name("set-up.lock")))
    assert lock.tryLock(0)
    fails_with("running elsewhere", installer.install_engine)


@pytest.fixture
def releases(monkeypatch):
    """Where micromamba is downloaded from; the one here only fails."""
    digest = "sha256:" + hashlib.sha256(PROGRAM).hexdigest()
    monkeypatch.setitem(micromamba.DIGESTS, computer.kind(), digest)
    with Server(lambda request: Response(200, PROGRAM)) as server:
        monkeypatch.setattr(micromamba, "RELEASE", server.url)
        yield server


def test_micromamba_runs_only_if_it_came_whole_and_comes_once(bare, releases):
    releases.script = [web_page()]
    fails_with("refused a download", bare.install_engine)
    releases.script = ["cut"]
    fails_with("A download broke off", bare.install_engine)
    for _ in range(2):
        with pytest.raises(EngineError, match="last words were these:\nIt fell over"):
            bare.install_engine()
    assert len(releases.requests) == 3


def test_micromamba_for_windows_comes_by_a_signed_redirect(releases, monkeypatch, tmp_path):
    """As GitHub serves a release's files."""
    monkeypatch.setitem(micromamba.DIGESTS, "win-64", micromamba.DIGESTS[computer.kind()])
    monkeypatch.setattr(computer, "kind", lambda: "win-64")
    signed = "/asset?sig=a%2Bb%2F%3D&disposition=attachment%3B%20filename%3Dmicromamba"
    with Server(lambda request: Response(200, PROGRAM)) as assets:
        releases.script = [Response(302, headers={"Location": assets.url + signed})]
        assert micromamba.fetch(tmp_path, lambda: False).endswith(".exe")
    asked = [request.target for request in releases.requests + assets.requests]
    assert asked == ["/micromamba-win-64", signed]


def test_a_proxy_that_wants_a_password_from_qgis_is_named(bare, monkeypatch):
    monkeypatch.setattr(micromamba, "RELEASE", closed_port_url().replace("http", "https"))
    with refusing_proxy(407) as proxy:
        chosen = {"Enabled": True, "Type": "HttpProxy", "Host": "127.0.0.1"}
        for name, value in {**chosen, "Port": urlsplit(proxy).port}.items():
            QgsSettings().setValue(f"proxy/proxy{name}", value)
        try:
            QgsNetworkAccessManager.instance().setupDefaultProxyAndCache()
            fails_with("wants a user name and password", bare.install_engine)
        finally:
            QgsSettings().remove("proxy")
            QgsNetworkAccessManager.instance().setupDefaultProxyAndCache()

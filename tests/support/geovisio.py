"""Starts the real Panoramax server, geovisio, on a PostGIS of its own, both on loopback."""

import os
import shutil
import subprocess
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import pytest
import requests

from support.loopback import closed_port_url

_TOOLS = Path(__file__).parents[2] / ".tools"
_PATIENCE_S = 300
_SERVE = """
import sys, geovisio
database, pictures, port = sys.argv[1:]
geovisio.create_app({
    "DB_URL": database,
    "FS_URL": pictures,
    "SECRET_KEY": "only for tests",
    "API_PICTURES_LICENSE_SPDX_ID": "CC-BY-SA-4.0",
    "API_PICTURES_LICENSE_URL": "https://example.org/licence",
}).run("127.0.0.1", int(port), load_dotenv=False)
"""


@contextmanager
def geovisio():
    """Yields the address of an empty instance's API."""
    python, postgis = _TOOLS / "geovisio/bin/python", _TOOLS / "postgis"
    if not (python.exists() and (postgis / "bin/postgres").exists()):
        stop = pytest.fail if os.environ.get("RAMPGAP_REQUIRE_GEOVISIO") else pytest.skip
        stop("geovisio and PostGIS are not under .tools/; `make test` installs them")
    with ExitStack() as stack:
        # Not pytest's folder, which only its owner may enter; and short, for `_relocated`.
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="", dir="/tmp")))
        database = stack.enter_context(_postgres(postgis, folder))
        (folder / "pictures").mkdir()
        origin = closed_port_url()
        command = [python, "-c", _SERVE, database, folder / "pictures", str(urlsplit(origin).port)]
        stack.enter_context(_running(command, folder, lambda: _answers(f"{origin}/api")))
        yield f"{origin}/api"


def upload(api, jpegs):
    """Adds one sequence, and waits until the server has digested it."""
    created = requests.post(f"{api}/collections", data={"title": "test"}, timeout=_PATIENCE_S)
    created.raise_for_status()
    collection = f"{api}/collections/{created.json()['id']}"
    for position, jpeg in enumerate(jpegs, 1):
        sent = requests.post(
            f"{collection}/items",
            data={"position": position},
            files={"picture": (f"{position}.jpg", jpeg, "image/jpeg")},
            timeout=_PATIENCE_S,
        )
        assert sent.status_code == 202, sent.text

    def is_ready():
        state = requests.get(f"{collection}/geovisio_status", timeout=_PATIENCE_S).json()
        return {state["status"], *(item["status"] for item in state["items"])} == {"ready"}

    _wait_until(is_ready)


@contextmanager
def _postgres(prefix, folder):
    data = folder / "database"
    data.mkdir()
    account = {}
    if os.geteuid() == 0:
        # PostgreSQL refuses to run as root, and others may not be able to enter the checkout.
        account = {"user": "nobody", "group": 65534, "extra_groups": []}
        folder.chmod(0o755)
        shutil.chown(data, "nobody")
        prefix = _relocated(prefix.resolve(), folder / "p")
    options = {"env": {"PROJ_DATA": str(prefix / "share/proj"), "TZ": "GMT"}, **account}
    subprocess.run(
        [prefix / "bin/initdb", "--no-sync", "--no-locale", "-EUTF8", "-Atrust", "-Utest", data],
        cwd=folder,
        stdout=subprocess.DEVNULL,
        check=True,
        **options,
    )
    port = str(urlsplit(closed_port_url()).port)
    address = ["-h", "127.0.0.1", "-p", port]

    def is_ready():
        return subprocess.run([prefix / "bin/pg_isready", "-q", *address]).returncode == 0

    command = [prefix / "bin/postgres", "-D", data, "-F", "-k", "", *address]
    with _running(command, folder, is_ready, **options):
        yield f"postgresql://test@127.0.0.1:{port}/postgres"


def _relocated(prefix, copy):
    """conda writes its prefix into the programs, so the copy's must be padded to that length."""
    shutil.copytree(prefix, copy, symlinks=True, copy_function=_link)
    old = bytes(prefix)
    for program in (copy / "bin/initdb", copy / "bin/postgres"):
        content = program.read_bytes().replace(old, bytes(copy).ljust(len(old), b"/"))
        program.unlink()  # It may be a hard link to the original.
        program.write_bytes(content)
        program.chmod(0o755)
    return copy


def _link(source, target):
    try:
        os.link(source, target)
    except OSError:
        shutil.copy2(source, target)


@contextmanager
def _running(command, folder, is_ready, **options):
    with subprocess.Popen(command, cwd=folder, **options) as process:
        try:
            _wait_until(lambda: process.poll() is not None or is_ready())
            assert process.poll() is None, f"{command[0]} stopped; see its output"
            yield
        finally:
            process.terminate()


def _answers(url):
    try:
        return requests.get(url, timeout=_PATIENCE_S).ok
    except requests.ConnectionError:
        return False


def _wait_until(is_true):
    deadline = time.monotonic() + _PATIENCE_S
    while not is_true():
        assert time.monotonic() < deadline, "the server did not get ready"
        time.sleep(0.2)

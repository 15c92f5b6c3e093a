"""Fetches micromamba, the stand-alone program that installs a Python from conda-forge."""

from __future__ import annotations

import hashlib
from collections.abc import Callable
from pathlib import Path

from qgis.core import QgsBlockingNetworkRequest, QgsFeedback
from qgis.PyQt.QtCore import QUrl
from qgis.PyQt.QtNetwork import QNetworkReply, QNetworkRequest

from . import computer
from .causes import Cause
from .process import CancelledError

RELEASE = "https://github.com/mamba-org/micromamba-releases/releases/download/2.9.0-0"
DIGESTS = {
    "linux-64": "sha256:366cd9cd8be14df1ab8ed50352a82111082a36686b2d389fdb79a92c3fafb3e3",
    "linux-aarch64": "sha256:9f93b974adcb4d166996af969b6cd371287d1a3e52733704727884d9b74cb7a7",
    "osx-64": "sha256:1e71054bb3ac9a076e21f7ec48acfef536f9b3f1408f371a942784bf5ef83d8a",
    "osx-arm64": "sha256:ec2a072f028e1a7cf20f3e2e74d5a8127cf5a5f27636375b5359811565f4e5be",
    "win-64": "sha256:a6d804394b2418991c4e29562853eaace2f2ce9d9da661a98e74e02e8dbb44b0",
}

_Error = QNetworkReply.NetworkError
# By code, since Qt words its errors in the user's language.
_CAUSES = {
    _Error.NoError: Cause.BLOCKED,  # A filter's or a sign-in page came in the program's place.
    _Error.ContentAccessDenied: Cause.BLOCKED,
    _Error.ProxyAuthenticationRequiredError: Cause.PROXY_LOGIN,
    _Error.ProxyConnectionRefusedError: Cause.PROXY_AWAY,
    _Error.ProxyNotFoundError: Cause.PROXY_AWAY,
    _Error.ProxyTimeoutError: Cause.PROXY_AWAY,
    _Error.SslHandshakeFailedError: Cause.CERTIFICATE,
    _Error.RemoteHostClosedError: Cause.DROPPED,
    _Error.ConnectionRefusedError: Cause.OFFLINE,
    _Error.HostNotFoundError: Cause.OFFLINE,
    _Error.TimeoutError: Cause.OFFLINE,
}


class DownloadError(Exception):
    def __init__(self, said: str, cause: Cause | None) -> None:
        super().__init__(said)
        self.cause = cause


def fetch(folder: Path, cancelled: Callable[[], bool]) -> str:
    """The program's path in `folder`, where it is downloaded unless it is there already."""
    kind = computer.kind()
    name = f"micromamba-{kind}"  # As its own installers ask for it, also on Windows.
    program = folder / (f"{name}.exe" if kind == computer.WINDOWS else name)
    if not (program.is_file() and _digest(program.read_bytes()) == DIGESTS[kind]):
        content, error, said = _download(f"{RELEASE}/{name}", cancelled)
        if cancelled():
            raise CancelledError
        if _digest(content) != DIGESTS[kind]:
            said = said or "It is another file than the tested one."
            raise DownloadError(f"{RELEASE}/{name}: {said}", _CAUSES.get(error))
        folder.mkdir(parents=True, exist_ok=True)
        program.write_bytes(content)
    program.chmod(0o700)
    return str(program)


def _digest(content: bytes) -> str:
    return "sha256:" + hashlib.sha256(content).hexdigest()


def _download(
    url: str, cancelled: Callable[[], bool]
) -> tuple[bytes, QNetworkReply.NetworkError, str]:
    """The content, and Qt's code and words for any error. QGIS's client knows the office's proxy.

    It raises nothing: a traceback would keep Qt's objects for another thread to destroy.
    """
    request, feedback = QgsBlockingNetworkRequest(), QgsFeedback()
    request.downloadProgress.connect(lambda *_: feedback.cancel() if cancelled() else None)
    request.get(QNetworkRequest(QUrl(url)), True, feedback)
    reply = request.reply()
    return bytes(reply.content()), reply.error(), request.errorMessage()

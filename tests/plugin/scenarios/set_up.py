"""The one-click set-up, with its real downloads: cancelled once, then run to the end."""

import os

from qgis.core import QgsNetworkAccessManager, QgsSettings
from qgis.PyQt.QtWidgets import QApplication

from support.desktop import click, drawn, finish, install_and_open, play, screenshot


def set_up():
    del os.environ["RAMPGAP_PYTHON"]
    dock = install_and_open()
    yield from click(dock, "Set up")
    yield lambda: not dock.runner.running
    screenshot("set-up-behind-a-dead-proxy")
    assert "Check the connection and the proxy" in dock.runner.report.toPlainText()

    QgsSettings().setValue("proxy/proxyEnabled", False)
    QgsNetworkAccessManager.instance().setupDefaultProxyAndCache()
    del os.environ["HF_HUB_OFFLINE"]
    yield from click(dock, "Set up")
    yield lambda: dock.runner.bar.value() >= 25 or not dock.runner.running
    screenshot("setting-up")
    yield from click(dock, "Cancel")
    yield lambda: not dock.runner.running
    yield from click(dock, "Set up")
    yield from finish(dock)

    dock.menu.actions()[0].trigger()
    yield from finish(dock)
    assert "is ready" in QApplication.clipboard().text()
    yield from click(dock, "Try the sample town")
    yield from finish(dock)
    yield from drawn()
    screenshot("sample-town")
    assert dock.survey()


play(set_up())

"""Acts as a user inside the QGIS desktop program.

A scenario is a generator: it acts, then yields the condition that it waits for. A timer drives
it, so it goes on while a modal dialog is open.
"""

import gc
import os
import sys
import time
import traceback
from pathlib import Path

import pyplugin_installer
from qgis import utils
from qgis.PyQt.QtCore import Qt, QTimer
from qgis.PyQt.QtTest import QTest
from qgis.PyQt.QtWidgets import QAbstractButton, QApplication, QFileDialog, QLineEdit, QScrollArea

FOLDER = Path(os.environ["RAMPGAP_SCENARIO_FOLDER"])
_PATIENCE_S = 900


def play(scenario):
    """Run it, then end QGIS with the outcome as its exit status."""
    timer = QTimer(utils.iface.mainWindow())
    condition, deadline, acting = bool, 0, False

    def tick():
        nonlocal condition, deadline, acting
        if acting:
            return
        acting = True
        try:
            if not deadline or condition():
                condition, deadline = next(scenario), time.monotonic() + _PATIENCE_S
            elif time.monotonic() > deadline:
                scenario.throw(TimeoutError())
        except StopIteration:
            _leave(0)
        acting = False

    sys.excepthook = _fail
    utils.iface.mainWindow().setGeometry(0, 0, 1500, 960)
    timer.timeout.connect(tick)
    timer.start(30)


def _fail(*error):
    traceback.print_exception(*error, file=sys.__stderr__)
    screenshot("failure")
    _leave(1)


def _leave(status):
    if "rampgap" in utils.plugins and not utils.unloadPlugin("rampgap"):
        status = 1
    sys.__stdout__.flush()
    sys.__stderr__.flush()
    os._exit(status)


def say(text):
    print(text, file=sys.__stdout__, flush=True)


def pause(seconds=0.3):
    end = time.monotonic() + seconds
    return lambda: time.monotonic() > end


def install_and_open():
    """Install the ZIP as the plugin manager does, and press the toolbar's button."""
    pyplugin_installer.instance().installFromZipFile(os.environ["RAMPGAP_ZIP"])
    utils.iface.messageBar().clearWidgets()
    (action,) = (a for a in utils.iface.pluginToolBar().actions() if a.objectName() == "rampgap")
    action.trigger()
    return utils.plugins["rampgap"].dock


def click(parent, text):
    gc.collect()  # As may happen at any time. A dialog that nothing holds would go dead.
    buttons = parent.findChildren(QAbstractButton)
    named = [b for b in buttons if b.text().replace("&", "") == text]
    if named and hasattr(parent, "reveal") and not any(b.isVisible() for b in named):
        parent.reveal(named[0])
    (button,) = (b for b in named if b.isVisible())
    assert button.isEnabled(), f"'{text}' is disabled"
    for scroller in parent.findChildren(QScrollArea):
        scroller.ensureWidgetVisible(button)
    pressed = []

    def press():
        pressed.append(True)
        QTest.mouseClick(button, Qt.MouseButton.LeftButton)

    QTimer.singleShot(0, press)  # A modal dialog must not open inside the scenario's own turn.
    yield lambda: pressed
    yield pause(0.1)


def choose(box, text):
    index = box.findText(text, Qt.MatchFlag.MatchStartsWith)
    assert index >= 0, f"'{text}' is not offered"
    box.setCurrentIndex(index)
    box.activated.emit(index)


def name_file(path):
    yield lambda: isinstance(QApplication.activeModalWidget(), QFileDialog)
    dialog = QApplication.activeModalWidget()
    dialog.findChild(QLineEdit, "fileNameEdit").setText(str(path))
    answers = []
    dialog.finished.connect(answers.append)
    QTimer.singleShot(0, dialog.accept)
    yield lambda: answers
    yield pause(0.1)


def judge(window, verdict):
    """Answer for the place on show in the review, and wait until that is on disk."""
    saved = []
    yield lambda: window.viewer.ready
    window.changed.connect(lambda: saved.append(True))
    QTest.mouseClick(window.verdicts.buttons[verdict], Qt.MouseButton.LeftButton)
    yield lambda: saved


def rank_by(dock, layer_name):
    """Give the first factor a layer."""
    yield from click(dock, "Rules…")
    yield QApplication.activeModalWidget
    dialog = QApplication.activeModalWidget()
    dialog.factors.forms.currentWidget().layers.setCheckedItems([layer_name])
    yield from click(dialog, "OK")


def under_way(dock):
    """Whether the panel's job has reported progress. It must not have ended."""
    assert dock.runner.running, dock.runner.report.toPlainText()
    return dock.runner.bar.value() > 0


def finish(dock):
    """Wait for the panel's job, which must succeed."""
    yield lambda: not dock.runner.running
    assert not dock.runner.errors, dock.runner.errors
    say(dock.runner.report.toPlainText())


def drawn():
    yield pause()
    yield lambda: not utils.iface.mapCanvas().isDrawing()
    yield pause()


def screenshot(name, widget=None):
    keep_picture(f"{name}.png", (widget or utils.iface.mainWindow()).grab())


def keep_picture(file, picture):
    folder = Path(os.environ.get("RAMPGAP_SCREENSHOTS", FOLDER))
    folder.mkdir(parents=True, exist_ok=True)
    assert picture.save(str(folder / file))

"""Starts QGIS's programs on a clean profile. support.desktop is the half that runs inside."""

import os
import subprocess
import sys
import zipfile
from pathlib import Path

from support.loopback import closed_port_url

ROOT = Path(__file__).parents[2]

# The dead proxy keeps QGIS itself, with its news and its updates, off the internet.
_SETTINGS = """
[core]
httpsfeedqgisorg\\disabled=true
NewsFeed\\httpsfeedqgisorg\\disabled=true
[proxy]
proxyEnabled=true
proxyType=HttpProxy
proxyHost=127.0.0.1
proxyPort={port}
"""


def start_screen():
    """A display for this process and its children. It ends with its last client."""
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1600x1000x24", "-nolisten", "tcp"]
    # conda-forge's Xvfb does not look where conda-forge's keyboard files are.
    keyboards = Path(sys.prefix, "share", "xkeyboard-config-2")
    if keyboards.is_dir():
        command += ["-xkbdir", keyboards]
    # To end the server before its clients would abort Qt.
    server = subprocess.Popen([*command, "-terminate"], stdout=subprocess.PIPE, text=True)
    os.environ["DISPLAY"] = f":{int(server.stdout.readline())}"
    os.environ["QT_QPA_PLATFORM"] = "xcb"
    return server


class QgisHome:
    """A folder with a new profile and a newly built ZIP."""

    def __init__(self, folder):
        self.folder = folder
        self._profile = folder / "profiles" / "default"
        (self._profile / "QGIS").mkdir(parents=True)
        port = closed_port_url().rpartition(":")[2]
        (self._profile / "QGIS" / "QGIS3.ini").write_text(_SETTINGS.format(port=port))
        build = [sys.executable, ROOT / "tools" / "plugin_zip.py", folder]
        self._zip = subprocess.check_output(build, text=True).strip()

    def unpack_plugin(self):
        plugins = self._profile / "python" / "plugins"
        zipfile.ZipFile(self._zip).extractall(plugins)
        return plugins

    def run(self, *command, **variables):
        """Returns what the command printed; it must succeed."""
        environment = {
            **os.environ,
            "QGIS_CUSTOM_CONFIG_PATH": str(self.folder),
            "XDG_DATA_HOME": str(self.folder / "data"),
            "HF_HUB_OFFLINE": "1",
            **variables,
        }
        done = subprocess.run(
            command, cwd=self.folder, env=environment, capture_output=True, text=True, timeout=1800
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def play(self, scenario, **variables):
        return self.run(
            *("qgis", "--nologo", "--noversioncheck", "--code", scenario),
            PYTHONPATH=os.pathsep.join([str(ROOT / "tests"), os.environ["PYTHONPATH"]]),
            RAMPGAP_SCENARIO_FOLDER=str(self.folder),
            RAMPGAP_ZIP=self._zip,
            **variables,
        )

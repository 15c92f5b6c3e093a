"""The Mapillary token, kept encrypted by QGIS's authentication manager.

Reading or storing it may ask for QGIS's master password, so both belong in the main thread.
"""

from __future__ import annotations

import os
from dataclasses import replace

from qgis.core import QgsApplication

from ..strings import tr
from .launcher import Engine
from .process import EngineError

_SETTING = "rampgap/mapillary"
_VARIABLE = "MAPILLARY_TOKEN"


def has_token() -> bool:
    return _VARIABLE in os.environ or QgsApplication.authManager().existsAuthSetting(_SETTING)


def store_token(token: str) -> None:
    """An empty token removes the stored one."""
    manager = QgsApplication.authManager()
    if not token:
        manager.removeAuthSetting(_SETTING)
    elif not (manager.setMasterPassword(True) and manager.storeAuthSetting(_SETTING, token, True)):
        raise EngineError(tr("The token was not stored, as QGIS needs its master password for it."))


def with_token(engine: Engine) -> Engine:
    """The token travels in the environment: a command line is open to other programs."""
    if _VARIABLE in engine.environment:
        return engine
    if not has_token():
        raise EngineError(
            tr("Mapillary needs a free access token. Enter it under Imagery in the RampGap panel.")
        )
    manager = QgsApplication.authManager()
    if not manager.setMasterPassword(True):
        raise EngineError(tr("The Mapillary token is locked. Enter QGIS's master password."))
    token = str(manager.authSetting(_SETTING, "", True))
    return replace(engine, environment={**engine.environment, _VARIABLE: token})

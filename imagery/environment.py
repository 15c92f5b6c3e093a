"""Settings that belong to the machine rather than to a survey."""

import math
import os
from pathlib import Path

import platformdirs

from ..errors import InputError, TokenError

MB = 1_000_000


def timeout_s() -> float:
    return _number("RAMPGAP_TIMEOUT", default=30, least=0.01)


def cache_bytes() -> int:
    return int(_number("RAMPGAP_CACHE_MB", default=2000, least=0) * MB)


def cache_folder() -> Path:
    chosen = os.environ.get("RAMPGAP_CACHE")
    return Path(chosen or platformdirs.user_cache_dir("rampgap", appauthor=False)) / "downloads"


def mapillary_token() -> str:
    token = os.environ.get("MAPILLARY_TOKEN", "").strip().strip("\"'")
    if not token:
        raise TokenError(
            "Mapillary needs a token; get a free client token at "
            "mapillary.com/dashboard/developers and put it in the plugin or in MAPILLARY_TOKEN."
        )
    if not all("!" <= character <= "~" for character in token):
        raise TokenError("The Mapillary token holds a space or an odd character; copy it again.")
    return token


def _number(name: str, default: float, least: float) -> float:
    text = os.environ.get(name)
    try:
        number = float(text or default)
    except ValueError:
        number = math.nan
    if not least <= number < math.inf:
        raise InputError(f"{name} is {text!r}; set it to a number of at least {least}.")
    return number

"""Which build of PyTorch suits this computer."""

from __future__ import annotations

import re
import shutil
from collections.abc import Mapping

from . import process

CPU = "cpu"


def nvidia_tool() -> str | None:
    """The program that comes with NVIDIA's driver, if there is one."""
    return shutil.which("nvidia-smi")


def torch_build(environment: Mapping[str, str]) -> str:
    """The CUDA build that the first NVIDIA card can run, or else the CPU build."""
    tool = nvidia_tool()
    if tool is None:
        return CPU
    query = [tool, "--query-gpu=driver_version,compute_cap", "--format=csv,noheader"]
    cards: list[str] = []
    try:
        process.run(query, environment, cards.append)
    except process.EngineError:
        return CPU
    return build_for("\n".join(cards))


def build_for(card: str) -> str:
    """`card` is a driver version and a compute capability, as in "580.65.06, 8.6"."""
    match = re.match(r"(\d+)[\d.]*, (\d+\.\d+)", card)
    if match is None:
        return CPU
    driver, capability = int(match[1]), float(match[2])
    if driver >= 580 and capability >= 7.5:
        return "cu130"
    if driver >= 560 and 5 <= capability < 10:
        return "cu126"
    return CPU

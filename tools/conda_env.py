"""Create an environment from conda-forge where no conda tool exists: PREFIX SPEC...

The Makefile gets QGIS this way, and the plugin's set-up a Python for the engine. There it runs
under QGIS's own Python, so it must be valid 3.9.
"""

import asyncio
import os
import sys
from pathlib import Path

from rattler import VirtualPackage, install, solve


async def create(prefix: Path, specs: list[str]) -> None:
    records = await solve(["conda-forge"], specs, virtual_packages=VirtualPackage.detect())
    print(f"Installing {len(records)} packages into {prefix}", flush=True)
    await install(records, prefix, show_progress=False)


if __name__ == "__main__":
    asyncio.run(create(Path(sys.argv[1]).resolve(), sys.argv[2:]))
    os._exit(0)  # Rattler's threads sometimes crash an interpreter that is shutting down.

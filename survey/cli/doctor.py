import io
import platform
from importlib import import_module, metadata

import click

from ._report import Reporter

_LIBRARIES = ("torch", "numpy", "geopandas", "shapely", "pyogrio", "pyproj")


@click.command()
@click.pass_obj
def command(reporter: Reporter) -> None:
    """Check the installation: load the libraries, and run the model once."""
    from PIL import Image

    from ...model.registry import load_finder

    reporter.say("info", f"Python {platform.python_version()} on {platform.platform()}")
    versions = (f"{name} {import_module(name).__version__}" for name in _LIBRARIES)
    reporter.say("info", ", ".join(versions))
    finder = load_finder()
    picture = io.BytesIO()
    Image.linear_gradient("L").resize((2048, 1024)).convert("RGB").save(picture, "JPEG")
    finder.read([finder.prepare(picture.getvalue())])
    version = metadata.version("rampgap")
    reporter.result(f"RampGap {version} is ready.", version=version, model=finder.info.fingerprint)

from pathlib import Path
from typing import Any

import click

from ._fusion import FILE
from ._report import Reporter

_PATH = click.Path(path_type=Path)


@click.command()
@click.option("--out", type=FILE, required=True, help="The new model (.safetensors).")
@click.option("--survey", type=FILE, help="Learn from this survey's verdicts and pictures.")
@click.option("--inventory", type=_PATH, help="With --survey: a layer of ramps that exist.")
@click.option("--inventory-layer", "layer", help="Its layer, in a file that has several.")
@click.option("--crs", help="Its CRS, if its file names none, such as EPSG:2926.")
@click.option("--where", help="Keep only its rows that are ramps, such as \"status = 'built'\".")
@click.option("--built-field", help="Its field with the date or year when each ramp was built.")
@click.option("--sidewalk", type=_PATH, help="Learn from Project Sidewalk's raw labels.")
@click.option("--url", help="With --sidewalk: the imagery service's API, if not the public one.")
@click.option("--start", default="default", help="The model to improve on, or backbone for none.")
@click.option("--pictures", type=click.IntRange(50, 3000), default=300, help="The most to use.")
@click.option("--device", help="cuda, mps or cpu. The best there is, if left out.")
@click.pass_obj
def command(reporter: Reporter, out: Path, inventory: Path | None, **options: Any) -> None:
    """Train a model on your city's own labels, and compare it with the old one."""
    from ..city.records import Inventory
    from ..city.training import train_on_city

    about = {name: options.pop(name) for name in ("layer", "crs", "where", "built_field")}
    records = Inventory(inventory, **about) if inventory else None
    outcome = train_on_city(out, inventory=records, progress=reporter.progress, **options)
    reporter.result(
        str(outcome),
        **vars(outcome) | {"comparisons": [vars(each) for each in outcome.comparisons]},
        recommended=outcome.recommended,
    )

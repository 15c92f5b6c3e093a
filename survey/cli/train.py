from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from ...model.registry import NAMED
from ._model import data_folder, data_option, device_option, refuse_options, work_option
from ._options import FILE, FOLDER, PATH
from ._report import Reporter

_INVENTORY = ("layer", "crs", "where", "built_field")
_CITY = ("survey", "sidewalk", "url", "pictures", "inventory", *_INVENTORY)
_ONLY_WITH = {
    "inventory": _INVENTORY,
    "sidewalk": ("url",),
    "annotations": ("images", "object_name"),
}


@click.command()
@click.option("--out", type=FILE, help="The new model (.safetensors).")
@click.option("--survey", type=FILE, help="Learn from this survey's verdicts and pictures.")
@click.option("--inventory", type=PATH, help="With --survey: a layer of ramps that exist.")
@click.option("--inventory-layer", "layer", help="Its layer, in a file that has several.")
@click.option("--crs", help="Its CRS, if its file names none, such as EPSG:2926.")
@click.option("--where", help="Keep only its rows that are ramps, such as \"status = 'built'\".")
@click.option("--built-field", help="Its field with the date or year when each ramp was built.")
@click.option("--sidewalk", type=PATH, help="Learn from Project Sidewalk's raw labels.")
@click.option("--url", help="With --sidewalk: the imagery service's API, if not the public one.")
@click.option(
    "--start",
    default="default",
    help="For a city: the model to build on, or backbone for none. "
    "For the paper's networks: the model whose detector they take.",
)
@click.option(
    "--pictures", type=click.IntRange(50, 3000), default=600, help="For a city: the most to use."
)
@click.option(
    "--annotations", type=PATH, help="Learn any object from a COCO file, a YOLO folder or a table."
)
@click.option("--images", type=FOLDER, help="With --annotations: the folder of their photos.")
@click.option("--object", "object_name", help="With --annotations: the class to learn.")
@data_option
@click.option(
    "--model",
    "form",
    type=click.Choice(["default", "paper", "base"]),
    default="default",
    help="The context network: ours, or the paper's SFC or base network.",
)
@click.option("--epochs", type=click.IntRange(1), help="For the paper's networks: the most to run.")
@work_option
@device_option
@click.pass_obj
def command(reporter: Reporter, /, out: Path | None, form: str, **options: Any) -> None:
    """Train a model: on your city's labels, on photos of any object, or on the starter data."""
    out = out or (NAMED[form] if form != "default" else None)
    if out is None:
        raise click.UsageError("Name the model to write, such as --out ours.safetensors.")
    _refuse_idle_options(form, options)
    city = {name: options.pop(name) for name in _CITY}
    if not (city["survey"] or city["sidewalk"] or city["inventory"]):
        _train(reporter, out, form, **options)
    elif form == "default" and not options["annotations"]:
        _train_on_city(reporter, out, start=options["start"], device=options["device"], **city)
    else:
        raise click.UsageError("A city's labels train the default model, with no --annotations.")


def _refuse_idle_options(form: str, options: dict[str, Any]) -> None:
    for needed, names in _ONLY_WITH.items():
        if not options[needed]:
            refuse_options(names, f"without --{needed}")
    if form == "default":
        refuse_options(["epochs"], "without --model paper or base")
    else:
        refuse_options(["work"], "on the paper's networks")
    if options["annotations"]:
        refuse_options(["data"], "with --annotations")
    if options["survey"] or options["sidewalk"] or options["inventory"]:
        refuse_options(["data", "work"], "on a city's labels")
    else:
        idle = ["pictures", "start"] if form == "default" else ["pictures"]
        refuse_options(idle, "without --survey or --sidewalk")


def _train_on_city(reporter: Reporter, out: Path, inventory: Path | None, **options: Any) -> None:
    from ..city.records import Inventory
    from ..city.training import train_on_city

    about = {name: options.pop(name) for name in _INVENTORY}
    records = Inventory(inventory, **about) if inventory else None
    outcome = train_on_city(out, inventory=records, progress=reporter.progress, **options)
    reporter.result(str(outcome), **asdict(outcome), recommended=outcome.recommended)


def _train(
    reporter: Reporter,
    out: Path,
    form: str,
    annotations: Path | None,
    images: Path | None,
    object_name: str | None,
    data: Path | None,
    start: str,
    epochs: int | None,
    work: Path | None,
    device: str | None,
) -> None:
    from ...model.training.starter_data import read_starter_data
    from ..models import train as training

    shared: dict[str, Any] = {"device": device, "progress": reporter.progress}
    if form != "default":
        if annotations:
            pictures = training.read_annotations(annotations, images, object_name)[1]
        else:
            pictures = read_starter_data(data_folder(data)).pictures
        done = training.train_paper_form(form, pictures, out, start=start, epochs=epochs, **shared)
    elif annotations:
        done = training.train_on_annotations(
            annotations, out, images=images, object_name=object_name, work=work, **shared
        )
    else:
        done = training.train_on_starter_data(data_folder(data), out, work=work, **shared)
    figures = (f"AP for {label} in held-out pictures: {ap:.2f}\n" for label, ap in done.ap.items())
    reporter.result(f"{''.join(figures)}Wrote {out}", **vars(done))

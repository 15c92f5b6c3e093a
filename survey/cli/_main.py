"""Finds the subcommands, and turns a user's mistake into one sentence."""

import importlib
import pkgutil
import sys
from typing import Any

import click

from ...errors import RampGapError
from .. import cli
from ._report import JsonReporter, Reporter, TerminalReporter


class _Commands(click.Group):
    """Imports a subcommand only when it runs, so that none pays for another's libraries."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        modules = pkgutil.iter_modules(cli.__path__)
        return [module.name for module in modules if not module.name.startswith("_")]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = importlib.import_module(f"..{cmd_name}", __name__).command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        reporter: Reporter = JsonReporter() if ctx.params["as_json"] else TerminalReporter()
        ctx.obj = reporter
        with reporter:
            try:
                return super().invoke(ctx)
            except click.UsageError as error:
                reporter.error(error.format_message())
                sys.exit(error.exit_code)
            except BrokenPipeError:
                raise
            except ModuleNotFoundError as error:
                reporter.error(
                    f"This Python lacks the library {error.name}; install RampGap again with "
                    "pip, or in QGIS choose Help > Set up again."
                )
                sys.exit(1)
            except MemoryError:
                reporter.error(
                    "The computer ran out of memory; close other programs, or work on one "
                    "district at a time."
                )
                sys.exit(1)
            except (RampGapError, OSError) as error:
                reporter.error(str(error))
                sys.exit(1)


@click.group(cls=_Commands, context_settings={"show_default": True})
@click.option("--json", "as_json", is_flag=True, help="Report as JSON lines, for programs.")
@click.version_option(package_name="rampgap")
def main(as_json: bool) -> None:
    """Find missing curb ramps in street pictures."""

"""The `sublens` command. Each module here is one thin command that imports the heavy parts only when it runs."""

import gc
import io
import sys
from importlib import import_module

import click

from sublens.errors import SublensError
from sublens.text import printable

_COMMANDS = ("lab", "load", "report", "cost", "runs", "descriptions", "check", "trial", "sql", "export", "forget")


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            from sublens.text import did_you_mean

            ctx.fail(f"No such command {cmd_name!r}. {did_you_mean(cmd_name, _COMMANDS)}")
        command: click.Command = getattr(import_module(f"sublens.cli.{cmd_name}"), cmd_name)
        return command

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except SublensError as error:
            raise click.ClickException(printable(str(error))) from None


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="sublens")
def commands() -> None:
    """See how Claude Code delegates to subagents, what it costs, and which descriptions trigger it.

    \b
    Example:
      sublens lab --sample
    """


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    # Imports create many objects and no garbage; looking for some costs a tenth of a short command.
    gc.set_threshold(200_000)
    try:
        commands()
    finally:
        gc.freeze()

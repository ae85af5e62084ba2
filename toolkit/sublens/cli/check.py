"""`sublens check`: what Claude Code will silently do with agent definitions."""

import json
import os
from collections import Counter
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING

import click

from sublens.text import counted, printable

if TYPE_CHECKING:
    from sublens.definitions.findings import CheckResult

_COLOURS = {"error": "red", "warning": "yellow", "note": "cyan"}


@click.command()
@click.argument("folder", metavar="[DIR]", default=".", type=click.Path(path_type=Path))
@click.option(
    "--format",
    "output_format",
    type=click.Choice(["table", "json"]),
    default="table",
    show_default=True,
    help="json also lists the agents that will load.",
)
def check(folder: Path, output_format: str) -> None:
    """Check agent definitions for what Claude Code will silently skip, cut or ignore.

    DIR is a project, a plugin or any folder of definitions, and defaults to the current folder.
    Exits with status 1 when an agent will not load or start.

    \b
    Examples:
      sublens check
      sublens check plugins/shop-tools --format json
    """
    import msgspec

    from sublens.definitions.check import check_definitions

    result = check_definitions(folder)
    if output_format == "json":
        click.echo(json.dumps({"ok": result.ok, **msgspec.to_builtins(result)}, indent=2))
    else:
        _print_findings(result)
        click.echo(_summary(result, folder))
    if not result.ok:
        raise click.exceptions.Exit(1)


def _print_findings(result: "CheckResult") -> None:
    here = os.path.join(Path.cwd(), "")
    for _, findings in groupby(result.findings, key=lambda finding: finding.file):
        for finding in findings:
            place = click.style(printable(f"{finding.file.removeprefix(here)}:{finding.line}"), bold=True)
            severity = click.style(finding.severity, fg=_COLOURS[finding.severity])
            click.echo(f"{place}: {severity} [{finding.kind}]")
            for line in (finding.message, f"Fix: {finding.fix}"):
                click.echo("  " + printable(line.replace(f" {here}", " ").removeprefix(here)))
        click.echo()


def _summary(result: "CheckResult", folder: Path) -> str:
    if not result.file_count:
        return f"No agent definitions found for {printable(str(folder.absolute()))}."
    severities = Counter[str](finding.severity for finding in result.findings)
    found = ", ".join(counted(severities[name], name) for name in _COLOURS if severities[name])
    scopes = Counter(agent.scope for agent in result.agents)
    by_scope = ", ".join(f"{count:,} {scope}" for scope, count in scopes.most_common())
    tokens = sum(agent.estimated_tokens for agent in result.agents)
    loading = (
        f"{counted(len(result.agents), 'agent')} will load ({by_scope}),"
        f" with descriptions of an estimated {counted(tokens, 'token')}."
    )
    checked = f"Checked {counted(result.file_count, 'file')}: {found or 'no problems'}."
    return f"{checked}\n{loading if result.agents else 'No agent will load.'}"

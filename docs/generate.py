"""Writes the pages that come from the code: python docs/generate.py"""

import os
import tempfile
from pathlib import Path

import click

import sublens
from sublens.cli import commands

_NOTICE = "<!-- Written by `make docs`. Change the {} instead. -->"
_TABLES_OPENING = """
The database is one DuckDB file, and any DuckDB client from 1.4 on can query it with no sublens code. Each table is a
view that carries the comments below. NULL means unknown. The schemas `_facts` and `_derived` are private.

```sh
sublens sql --sample "select agent_type, trigger, count(*) from delegations group by all order by all"
```

Open it read-only (`duckdb -readonly`) and close it afterwards: a load cannot write while another program has it open.
"""
_COMMANDS_OPENING = """
This is each command's `--help`. [Settings](settings.md) says where the database is and what the shared options do.
"""


def tables_page(usage: sublens.Usage) -> str:
    lines = ["# Tables", "", _NOTICE.format("comments in toolkit/sublens/sql/views"), _TABLES_OPENING]
    for table, _, description in usage.tables().iter_rows():
        lines += [f"## {table}", "", description, "", "| Column | Type | Meaning |", "|---|---|---|"]
        lines += [f"| `{name}` | {kind} | {meaning} |" for name, kind, meaning in usage.columns(table).iter_rows()]
        lines.append("")
    return "\n".join(lines)


def commands_page() -> str:
    lines = ["# Commands", "", _NOTICE.format("commands in toolkit/sublens/cli"), _COMMANDS_OPENING]
    parent = click.Context(commands, info_name="sublens", terminal_width=100)
    for name in commands.list_commands(parent):
        command = commands.get_command(parent, name)
        text = click.Context(command, parent, name, help_option_names=[]).get_help()
        lines += [f"## {name}", "", "```text", text, "```", ""]
    return "\n".join(lines)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ["SUBLENS_CONFIG_DIR"] = home
        sample = sublens.load(sample=True, db=Path(home, "sample.duckdb"))
        for name, page in {"tables.md": tables_page(sample), "commands.md": commands_page()}.items():
            Path(__file__).with_name(name).write_text(page, encoding="utf-8", newline="\n")

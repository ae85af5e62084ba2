"""Synthetic bundles for a large team: each member has a year and about 20,000 turns."""

import io
import json
import zipfile
from pathlib import Path

import polars as pl

from benchmarks.tools import Tools
from sample_data.generator import write_history

TURNS = 20_000
_SHARED = {"roster_id", "description_id", "folder_id"}
_PER_MEMBER_TEXT = ("session_id", "prompt_id", "message_id", "tool_use_id", "first_uuid")


def make_bundles(work: Path, members: int) -> Path:
    folder = work / f"team-{members}"
    if not (folder / f"member-{members - 1}.zip").exists():
        folder.mkdir(exist_ok=True)
        with zipfile.ZipFile(_first_bundle(work)) as bundle:
            files = {name: bundle.read(name) for name in bundle.namelist()}
        for number in range(members):
            _write_copy(files, number, folder / f"member-{number}.zip")
    return folder


def _first_bundle(work: Path) -> Path:
    path = work / "year.zip"
    if not path.exists():
        write_history(work / "year", seed=1, weeks=52)
        # A year of the generator is more than enough, so whole sessions are dropped evenly.
        tools = Tools(work, work / "year")
        tools.first_load().run()
        query = f"""select session_id from turns group by session_id
                    qualify sum(count(*)) over (order by session_id) <= {TURNS}"""
        kept = json.loads(tools.sublens("sql", query, "--format", "json").run())
        tools.sublens("export", "-o", path, *(f"--session={row['session_id']}" for row in kept)).run()
    return path


def _write_copy(files: dict[str, bytes], number: int, path: Path) -> None:
    """The same work under new ids and another name."""
    with zipfile.ZipFile(path, "w") as bundle:
        for name, content in files.items():
            if name.endswith(".parquet"):
                table = pl.read_parquet(io.BytesIO(content))
                changes = [pl.col(column) + f"-{number}" for column in _PER_MEMBER_TEXT if column in table]
                changes += [
                    pl.col(column).xor(number + 1)
                    for column, kind in table.schema.items()
                    if kind == pl.Int64 and column.endswith("_id") and column not in _SHARED
                ]
                changes += [pl.lit(f"member-{number}").alias("member")] if "member" in table else []
                table.with_columns(changes).write_parquet(buffer := io.BytesIO())
                content = buffer.getvalue()
            bundle.writestr(name, content)

"""Measures sublens beside ccusage and tokscale, checks its answers, and prints Markdown tables.

    python -m benchmarks [--scale-script FILE] [--only sizes,shapes,team,interfaces]

Needs Linux, npm, and about 20 GB in the work folder.
"""

import argparse
import contextlib
import json
import os
import platform
import tempfile
from pathlib import Path

from benchmarks import histories, team
from benchmarks.measure import Command, alternate
from benchmarks.tools import Tools
from sublens.places import sample_folder, shipped

PARTS = ("sizes", "shapes", "team", "interfaces")
_TOTALS = """select count(*), sum(input_tokens), sum(output_tokens), sum(cache_read_tokens)
             from turns where kind = 'response'"""


def table(heading: str, columns: list[str], rows: list[list[object]]) -> None:
    cells = [[f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in row] for row in rows]
    print(
        f"\n### {heading}\n", *(f"| {' | '.join(row)} |" for row in [columns, ["---"] * len(columns), *cells]), sep="\n"
    )


def totals(tools: Tools) -> list[int]:
    return list(json.loads(tools.sublens("sql", _TOTALS, "--format", "json").run())[0].values())


def first_load(tools: Tools, runs: int) -> dict[str, float]:
    commands = {"load": tools.first_load(), "ccusage": tools.ccusage(), "tokscale": tools.tokscale(is_first_run=True)}
    found = alternate(commands | {"read": tools.read_only()}, runs)
    found |= {f"{name} MB": round(command.peak_megabytes()) for name, command in commands.items()}
    if totals(tools) != histories.answer(tools.history):
        raise SystemExit(f"Wrong totals for {tools.history}: {totals(tools)}, not {histories.answer(tools.history)}")
    size = sum(path.stat().st_size for path in (tools.history / "projects").rglob("*") if path.is_file())
    return found | {"GB": size / 1e9, "database": tools.db.stat().st_size / size}


def load_table(heading: str, loads: dict[str, dict[str, float]]) -> None:
    columns = ["History", "GB", "Read only", "sublens", "ccusage", "tokscale", "÷ ccusage", "÷ tokscale"]
    rows = [
        [
            *(name, f["GB"], f["read"], f["load"], f["ccusage"], f["tokscale"]),
            *(f["load"] / f["ccusage"], f["load"] / f["tokscale"]),
            *(f"{f['load MB']} / {f['ccusage MB']} / {f['tokscale MB']}", f"{f['database']:.1%}"),
        ]
        for name, f in loads.items()
    ]
    table(f"{heading}, in seconds", [*columns, "Peak MB, in that order", "Database"], rows)


def commands_on_loaded(tools: Tools) -> dict[str, Command]:
    return {
        "load, nothing new": tools.sublens("load"),
        "cost --no-load": tools.sublens("cost", "--no-load"),
        "cost --no-load --change": tools.sublens("cost", "--no-load", "--change"),
        "runs --no-load": tools.sublens("runs", "--no-load"),
        "descriptions --no-load": tools.sublens("descriptions", "--no-load"),
        "descriptions --no-load --agent-type": tools.sublens("descriptions", "--no-load", "--agent-type", "Explore"),
        "sql": tools.sublens("sql", _TOTALS),
        "report -o report.html": tools.sublens("report", "-o", tools.home / "report.html"),
        "export": tools.sublens("export", "--no-load", "-o", tools.home / "bundle.zip"),
        "forget": tools.forget(),
    }


def call_times(tools: Tools, runs: int) -> dict[str, dict[str, float]]:
    return json.loads(tools.python(Path(__file__).with_name("calls.py"), str(runs)).run())


def sizes(options: argparse.Namespace) -> None:
    loads, commands, calls = {}, {}, {}
    for size in options.gigabytes:
        tools = Tools(options.work, histories.make(options.work, "main", size, options.scale_script))
        loads[f"{size:g} GB"] = first_load(tools, options.runs)
        commands[size] = alternate(commands_on_loaded(tools) | {"ccusage": tools.ccusage()}, options.runs)
        calls[size] = call_times(tools, options.runs)
        with contextlib.closing(histories.NewWork(tools.history)) as add_day:
            day = {"cost": tools.sublens("cost"), "ccusage": tools.ccusage()}
            day = alternate(day | {"tokscale": tools.tokscale(is_first_run=False)}, options.runs, add_day)
        row = [
            day["cost"],
            day["ccusage"],
            day["tokscale"],
            day["cost"] / day["ccusage"],
            day["cost"] / day["tokscale"],
        ]
        columns = ["sublens cost", "ccusage", "tokscale with its cache", "÷ ccusage", "÷ tokscale"]
        table(f"Cost after a day's new work, {size:g} GB, in seconds", columns, [row])
    load_table("First load", loads)
    small, large = options.gigabytes[0], options.gigabytes[-1]
    columns = [f"{small:g} GB", "÷ ccusage", f"{large:g} GB", "÷ ccusage", "Growth"]

    def compared(at_small: float, at_large: float) -> list[object]:
        ratios = at_small / commands[small]["ccusage"], at_large / commands[large]["ccusage"]
        return [at_small, ratios[0], at_large, ratios[1], at_large / at_small]

    rows = [[name, *compared(commands[small][name], commands[large][name])] for name in commands[small]]
    table("Commands on a loaded history, in seconds", ["Command", *columns], rows)
    rows = [[name, *compared(calls[small][name]["median"], calls[large][name]["median"])] for name in calls[small]]
    rows = [[*row, *map(calls[small][row[0]].get, ("first", "filtered"))] for row in sorted(rows, key=lambda r: -r[1])]
    columns += [f"First call, {small:g} GB", f"With a filter, {small:g} GB"]
    table("Calls in a running process, in seconds", ["Call", *columns], rows)


def shapes(options: argparse.Namespace) -> None:
    loads, rows = {}, []
    for shape in histories.SHAPES:
        tools = Tools(options.work, histories.make(options.work, shape, 2 if shape == "one-huge-file" else 1, None))
        loads[shape] = first_load(tools, options.runs)
        calls = call_times(tools, options.runs)
        slowest = max(calls, key=lambda name: calls[name]["first"])
        again = alternate({"nothing": tools.sublens("load")}, options.runs)["nothing"]
        rows.append([shape, again, append_time(tools, options.runs), f"{slowest}: {calls[slowest]['first']:.3g}"])
    load_table("First load of other shapes (synthetic)", loads)
    table("Other shapes once loaded, in seconds", ["History", "Nothing new", "One line added", "Slowest call"], rows)


def append_time(tools: Tools, runs: int) -> float:
    largest = max(tools.history.rglob("*.jsonl"), key=lambda path: path.stat().st_size)
    size = largest.stat().st_size

    def append() -> None:
        with largest.open("ab") as file:
            file.write(b'{"type":"custom-title"}\n')

    try:
        return alternate({"load": tools.sublens("load")}, runs, append)["load"]
    finally:
        os.truncate(largest, size)


def teams(options: argparse.Namespace) -> None:
    rows = []
    for members in (20, 200):
        bundles = team.make_bundles(options.work, members)
        tools = Tools(options.work, bundles)
        commands = {"merge": tools.first_load(bundles), "report": tools.sublens("report", "-o", tools.home / "r.html")}
        times = alternate(commands, options.runs)
        peaks = [round(command.peak_megabytes()) for command in commands.values()]
        if abs(totals(tools)[0] / members / team.TURNS - 1) > 0.02:
            raise SystemExit(f"The merge of {members} bundles has {totals(tools)[0]} turns")
        rows.append([members, f"{totals(tools)[0]:,}", times["merge"], peaks[0], times["report"], peaks[1]])
    table("A team's bundles (synthetic)", ["Members", "Turns", "Merge, s", "Peak MB", "Report, s", "Peak MB"], rows)


def interfaces(options: argparse.Namespace) -> None:
    times = {}
    for history in (sample_folder(), histories.make(options.work, "main", 1, options.scale_script)):
        tools = Tools(options.work, history)
        commands = {"first load": tools.first_load()} | commands_on_loaded(tools)
        commands |= {"--help": tools.sublens("--help"), "import sublens": tools.python("-c", "import sublens")}
        commands["check"] = tools.sublens("check", sample_folder() / "agents")
        for notebook in sorted(shipped("notebooks").glob("*.ipynb")):
            commands[notebook.stem] = tools.python("-c", "from nbclient.cli import main; main()", notebook)
        times[history] = alternate(commands, options.runs)
    on_sample, on_large = times.values()
    rows = [[name, on_sample[name], on_large[name]] for name in on_sample]
    table("Each interface, in seconds; a notebook with its kernel's start", ["", "Sample", "1 GB"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--work", type=Path, default=Path(tempfile.gettempdir(), "sublens-benchmark"))
    parser.add_argument(
        "--scale-script", type=Path, help="called as SCRIPT OUT --gb N to make a history of real content"
    )
    parser.add_argument("--gigabytes", type=float, nargs="+", default=[1, 10])
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--only", default=",".join(PARTS))
    options = parser.parse_args()
    optional = Path(__file__).parents[2] / "shared" / "scale.py"
    options.scale_script = options.scale_script or (optional if optional.exists() else None)
    options.work.mkdir(parents=True, exist_ok=True)
    content = "real" if options.scale_script else "synthetic"
    print(
        f"{os.cpu_count()} cores, Python {platform.python_version()}, {content} content, medians of {options.runs} runs"
    )
    for part, measure in zip(PARTS, (sizes, shapes, teams, interfaces), strict=True):
        if part in options.only.split(","):
            measure(options)


if __name__ == "__main__":
    main()

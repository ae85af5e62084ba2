"""The manual's examples run, and the pages that come from the code are current."""

import inspect
import re
import shlex
import shutil
import sys
from pathlib import Path

import click
import pytest

import sublens
from docs.generate import commands_page, tables_page
from sublens import lab
from sublens.cli import commands
from sublens.places import config_folder, sample_folder

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page):
    """Blocks marked `console` or `text` start servers or install things, and are not run."""
    return re.findall(r"(?ms)^```(python|sh|toml)\n(.*?)^```", page.read_text(encoding="utf-8"))


@pytest.fixture
def reader(claude, tmp_path, monkeypatch):
    """Someone whose own history is the sample, and who agrees to everything. Their only `claude` is a fake."""
    shutil.copytree(sample_folder(), claude, dirs_exist_ok=True)
    for folder in ("bin", "work/.git"):
        (tmp_path / folder).mkdir(parents=True)
    client = tmp_path / "bin/claude"
    source = (ROOT / "tests/trial/fake_client.py").read_text(encoding="utf-8")
    client.write_text(f"#!{sys.executable} -S\n{source}", encoding="utf-8")
    client.chmod(0o700)
    monkeypatch.setenv("PATH", str(client.parent))
    monkeypatch.setenv("FAKE_LOG", str(tmp_path / "sent"))
    monkeypatch.setattr("builtins.input", lambda question: "y")
    monkeypatch.setattr(lab, "run_lab", lambda *arguments, **options: None)
    monkeypatch.chdir(tmp_path / "work")
    Path("new.txt").write_text("Reviews every change before it is merged.", encoding="utf-8")


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="the fake client is a script with a #! line")
@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda page: page.stem)
def test_the_examples_run(page, reader, cli):
    names = {}
    for language, code in examples(page):
        if language == "python":
            exec(code, names)
        elif language == "toml":
            config_folder().mkdir(parents=True, exist_ok=True)
            name = "prices.toml" if "[[price]]" in code else "settings.toml"
            (config_folder() / name).write_text(code, encoding="utf-8")
            assert sublens.load().cost()["cost_usd"].item() > 0
        else:
            for line in code.splitlines():
                program, *arguments = shlex.split(line, comments=True)
                result = cli(*arguments, input="y\n")
                assert (program, result.exit_code) == ("sublens", 0), f"{line}\n{result.output}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_generated_pages_are_current(sample):
    assert (ROOT / "docs/tables.md").read_text(encoding="utf-8") == tables_page(sample), "Run: make docs"
    assert (ROOT / "docs/commands.md").read_text(encoding="utf-8") == commands_page(), "Run: make docs"


def test_every_table_and_column_is_described(sample):
    tables = sample.tables()
    assert tables["description"].null_count() == 0
    assert [table for table in tables["table"] if sample.columns(table)["description"].null_count()] == []


def test_every_command_has_an_example(cli):
    for name in commands.list_commands(click.Context(commands)):
        assert re.search(rf"Examples?:\n +sublens {name}\b", cli(name, "--help").output), name


def test_every_public_call_has_a_docstring():
    calls = {name: getattr(sublens.Usage, name) for name, _ in inspect.getmembers(sublens.Usage, inspect.isfunction)}
    calls |= {f"charts.{name}": getattr(sublens.charts, name) for name in sublens.charts.__all__}
    calls |= {name: getattr(sublens, name) for name in sublens.__all__}
    assert [name for name, call in calls.items() if not name.startswith("_") and not call.__doc__] == []


def test_every_chart_has_the_name_of_its_method():
    assert [name for name in sublens.charts.__all__ if not hasattr(sublens.Usage, name)] == []

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import sublens
from report.report_history import data


@pytest.fixture(scope="module")
def last_week(sample_db):
    return sublens.open(sample_db).where(timezone="UTC", week_start="monday").report("2026-W52")


def test_numbers_equal_the_notebooks(sample, last_week, truth):
    found = json.loads(last_week.to_json())
    weekly = truth["totals"]["cost_usd_by_week"]
    assert found["headline"]["cost_usd"] == pytest.approx(weekly["2026-W52"])
    assert [row["cost_usd"] for row in found["tables"]["trend"]] == pytest.approx(list(weekly.values()))
    week = sample.where("2026-12-21", "2026-12-27")
    for numbers, scope in (
        (found["headline"], week),
        (found["comparison"]["previous"], sample.where("2026-12-14", "2026-12-20")),
    ):
        rate = scope.delegation_rate().row(0, named=True)
        assert numbers == pytest.approx(
            {
                "cost_usd": scope.cost()["cost_usd"].item(),
                "subagent_cost_usd": scope.cost("thread").filter(thread="subagents")["cost_usd"].item(),
                "failure_rate": scope.run_outcomes(None)["failure_rate"].item(),
            }
            | {key: rate[key] for key in ("prompts", "delegations", "delegating_share")}
        )
    agents = {row["agent_type"]: row["runs"] for row in found["tables"]["agents"]}
    assert agents == dict(week.sql("select agent_type, count(*) from agents group by all").rows())
    assert [row["rate"] for row in found["tables"]["scorecard"]] == week.scorecard()["rate"].to_list()
    assert f"${weekly['2026-W52']:.2f}" in last_week.to_markdown()


@pytest.mark.parametrize(
    ("story", "kind", "words"),
    [
        ("cost_jump", "cost_change", "from claude-haiku-5-5 to claude-opus-5-6"),
        ("rewrite", "rewrite", "worked"),
        ("client_upgrade", "client_upgrade", "chosen less"),
        ("cosmetic_rewrite", "rewrite", "may not be why"),
    ],
)
def test_a_dated_story_is_a_finding_in_its_week(sample, truth, story, kind, words):
    planted = truth["stories"][story]
    findings = data(sample, planted["week"])["findings"]
    [finding] = [one for one in findings if one["agent_types"] == [planted["agent"]]]
    assert (finding["kind"], finding["is_new"]) == (kind, True)
    assert words in finding["title"] + finding["evidence"]
    assert [one["stake"] for one in findings] == sorted((one["stake"] for one in findings), reverse=True)


def test_a_standing_story_is_in_its_section(last_week):
    sections = {part.split("\n")[0]: part for part in last_week.to_markdown().split("\n## ")}
    assert "| `sql-analyst` | `haiku` | `claude-opus-5-6` |" in sections["Models"]
    assert "| `license-auditor` | never used" in sections["Descriptions"]
    assert "| `release-scribe` | only when told" in sections["Descriptions"]
    assert "| `perf-helper` | only when told" in sections["Descriptions"]
    pairs = ("| `doc-writer` | `docs-editor` |", "| `docs-editor` | `doc-writer` |")
    assert any(pair in sections["Descriptions"] for pair in pairs)
    assert "Nobody uses `license-auditor`" in sections["Findings"]


def test_a_quiet_week_says_so(sample, last_week):
    assert "A quiet week" in sample.report("2026-W49").to_markdown()
    assert "quiet" not in last_week.to_markdown()


def test_the_docs_name_every_json_key(last_week):
    found = json.loads(last_week.to_json())
    docs = (Path(__file__).parents[2] / "docs" / "report.md").read_text(encoding="utf-8")
    parts = (found, *(found[key] for key in ("period", "headline", "comparison", "tables")), found["findings"][0])
    assert {key for part in parts for key in part} <= set(re.findall(r"`(\w+)`", docs))


def test_the_command_gives_the_same_report_without_importing_altair(sample_db, last_week, tmp_path):
    script = (
        "import sys; from sublens.cli import commands\n"
        "commands(sys.argv[1:], standalone_mode=False); sys.exit('altair' in sys.modules)"
    )
    outputs = ["-o", tmp_path / "new" / "{period}.md", "-o", tmp_path / "r.JSON"]
    options = ["--db", sample_db, "--no-load", "--week", "2026-W52", "--timezone", "UTC", *outputs]
    subprocess.run([sys.executable, "-c", script, "report", *options], check=True)
    assert (tmp_path / "new" / "2026-W52.md").read_text(encoding="utf-8") == last_week.to_markdown()
    assert json.loads((tmp_path / "r.JSON").read_bytes())["period"]["week"] == "2026-W52"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["-o", "r.pdf"], "End the name in .html, .md or .json"),
        (["--week", "2025-W53"], "There is no week '2025-W53'"),
        (["--week", "2026-W52", "--since", "2026-12-01"], "either a week or since"),
        (["-o", "r.md", "--format", "json"], "does not match"),
    ],
)
def test_bad_options_get_one_clear_line(cli, sample_db, options, message):
    result = cli("report", "--db", sample_db, "--no-load", *options)
    assert result.exit_code != 0
    assert message in result.output


def test_an_unwritable_file_is_a_clear_error(last_week, tmp_path):
    (tmp_path / "r.md").mkdir()
    with pytest.raises(sublens.SublensError, match="Cannot write"):
        last_week.save(tmp_path / "r.md")


def test_the_page_makes_no_request_logs_no_error_and_fits_a_phone(last_week, tmp_path):
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("There is no chromium on PATH.")
    from playwright.sync_api import sync_playwright

    address = last_week.save(tmp_path / "r.html").as_uri()
    requests, messages = [], []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-background-networking"])
        page = browser.new_page(viewport={"width": 360, "height": 800})
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda message: messages.append(message.text))
        page.on("pageerror", messages.append)
        page.goto(address)
        assert page.locator("figure svg").count() >= 4
        assert "翻訳担当" in page.locator("figure svg").first.text_content()
        assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert (requests, messages) == ([address], [])

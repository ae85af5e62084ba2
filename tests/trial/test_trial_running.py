"""Consent, budget, resuming, errors and results, with a fake client."""

import json
import sys
from pathlib import Path

import pytest

import sublens
from sublens.charts import trial as trial_chart
from sublens.charts.theme import to_svg
from sublens.errors import SublensError
from sublens.trial import schedule
from sublens.trial.api import trial
from trial.real_client import write

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the fake client is a script with a #! line")
THREE = {"review a": True, "review b": True, "deploy c": False}


class Bench:
    def __init__(self, folder, cli):
        self.folder, self.cli = folder, cli
        self.log, self.client, self.prompts = folder / "log", folder / "claude", folder / "prompts.yaml"
        self.log.touch()
        source = Path(__file__).with_name("fake_client.py").read_text(encoding="utf-8")
        write(self.client, f"#!{sys.executable} -S\n{source}")
        self.client.chmod(0o700)
        write(folder / ".claude/agents/reviewer.md", "---\nname: reviewer\ndescription: Helps.\n---\n")
        write(self.prompts, "should_trigger: [review a, review b]\nshould_not_trigger: [deploy c]")
        self.usage = sublens.load()

    def trial(self, descriptions="review", prompts=THREE, **options):
        return trial(self.usage, "reviewer", descriptions, prompts=prompts, client=self.client, yes=True, **options)

    def command(self, *arguments, agent="reviewer", **options):
        fixed = ("--description", "review", "--prompts", self.prompts, "--client", self.client, "--no-load")
        return self.cli("trial", agent, *fixed, *arguments, **options)

    @property
    def sent(self):
        return [tuple(json.loads(line)[:2]) for line in self.log.read_text(encoding="utf-8").splitlines()]


@pytest.fixture
def bench(tmp_path, cli, monkeypatch):
    (tmp_path / "shop/.git").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "shop")
    monkeypatch.setenv("FAKE_LOG", str(tmp_path / "shop/log"))
    return Bench(tmp_path / "shop", cli)


def test_the_result(bench):
    prompts = {f"review {n} <b>": True for n in range(6)} | {f"review {n} tests": True for n in range(2)}
    prompts |= {f"deploy {n}": False for n in range(5)}
    result = bench.trial(["review deploy", "review"], prompts)
    assert (result.verdicts, result.best) == ({"candidate 1": "trade-off", "candidate 2": "better"}, "review")
    assert result.rates.select("should_trigger", "triggered", "answered", "rate_change").rows() == [
        *[(True, 0, 8, None), (True, 8, 8, 1), (True, 8, 8, 1)],
        *[(False, 0, 5, None), (False, 5, 5, 1), (False, 0, 5, 0)],
    ]
    assert result.flips.filter(change="broken")["prompt"].to_list() == [f"deploy {n}" for n in range(5)]
    assert result.took_from.filter(description="candidate 2").rows() == [
        ("candidate 2", "(main thread)", 6),
        ("candidate 2", "tester", 2),
    ]
    assert bench.usage.sql("select count(*), sum(cost_usd) from trial_runs").row(0) == (39, pytest.approx(3.9))
    assert "review 0 &lt;b&gt;" in result._repr_html_()
    assert "candidate 2 is the one to adopt" in repr(result)
    assert "Should stay quiet" in to_svg(trial_chart(result))
    assert bench.sent != [(prompt, text) for prompt in prompts for text in ("Helps.", "review deploy", "review")]


@pytest.mark.parametrize("answer", ["n\n", "\n", ""])
def test_nothing_is_sent_without_consent(bench, answer):
    result = bench.command(input=answer)
    assert (result.exit_code, bench.sent) == (1, [])
    assert "No consent" in result.stderr
    assert "deploy c" in result.stdout


def test_consent_can_be_typed(bench):
    assert (bench.command(input="y\n").exit_code, len(bench.sent)) == (0, 6)


def test_python_asks_too(bench):
    with pytest.raises(SublensError, match="No consent"):
        trial(bench.usage, "reviewer", "review", prompts=THREE, client=bench.client)
    assert bench.sent == []


def test_a_dry_run_needs_no_client(bench):
    bench.client.unlink()
    result = bench.command("--dry-run", "--yes", "--model", "claude-sonnet-5-6")
    # 25,000 tokens written at $2.50 and read five times at $0.10, and 2,400 out at $10, for each of six runs.
    assert (result.exit_code, "Estimated cost: $0.59" in result.stdout) == (0, True)


def test_the_budget_ends_a_trial_and_it_resumes_without_paying_twice(bench):
    stopped = bench.command("--yes", "--budget", "0.45")
    assert (stopped.exit_code, len(bench.sent)) == (1, 4)
    assert "The budget left 2 runs undone" in stopped.stdout
    assert bench.command("--yes").exit_code == 0
    assert len(bench.sent) == len(set(bench.sent)) == 6
    assert (bench.command().exit_code, len(bench.sent)) == (0, 6)
    assert (bench.command("--yes", "--fresh").exit_code, len(bench.sent)) == (0, 12)


def test_answers_are_not_reused_once_another_agent_changes(bench):
    bench.trial(prompts={"review a": True})
    write(bench.folder / ".claude/agents/rival.md", "---\nname: rival\ndescription: Reviews.\n---\n")
    bench.trial(prompts={"review a": True})
    assert len(bench.sent) == 4


def test_ctrl_c_keeps_the_runs_under_way(bench, monkeypatch):
    def wait_until_ctrl_c(futures, **options):
        if len(futures) == 3:
            monkeypatch.setattr(schedule, "wait", wait)
            raise KeyboardInterrupt
        return wait(futures, **options)

    wait = schedule.wait
    monkeypatch.setattr(schedule, "wait", wait_until_ctrl_c)
    with pytest.raises(KeyboardInterrupt):
        bench.trial(jobs=3)
    assert len(bench.sent) == 4
    assert bench.trial().unfinished_count == 0
    assert len(bench.sent) == len(set(bench.sent)) == 6


def test_errors_and_time_outs_are_counted_apart_and_tried_again(bench):
    prompts = {"review a": True, "review crash": True, "review hang": True}
    result = bench.trial([], prompts, timeout=1)
    assert result.rates.select("answered", "errors", "timeouts").row(0) == (1, 1, 1)
    assert "status 1: Out of memory" in result.runs["error"][1]
    assert "at least $0.20" in result.answer
    again = trial(bench.usage, "reviewer", prompts=prompts, dry_run=True)
    assert {question.prompt.prompt for question in again.pending} == {"review crash", "review hang"}


@pytest.mark.parametrize(
    ("error", "message", "sent"),
    [("rate_limit", "rate limit", 3), ("authentication_failed", "not logged in", 3), ("unknown", "in a row", 7)],
)
def test_an_error_that_will_repeat_ends_the_trial(bench, monkeypatch, error, message, sent):
    monkeypatch.setenv("FAKE_FAILS_AFTER", "2")
    monkeypatch.setenv("FAKE_ERROR", error)
    result = bench.command("--yes", "--jobs", "1", "--description", "another")
    assert (result.exit_code, message in result.stderr, len(bench.sent)) == (1, True, sent)
    assert bench.usage.sql("select count(is_triggered) from trial_runs").item() == 2


@pytest.mark.parametrize(
    ("variable", "value", "message"),
    [
        ("FAKE_VERSION", "2.1.229 (Claude Code)", "2.1.229 is too old"),
        ("FAKE_VERSION", "ripgrep 14.1.0", "is not Claude Code"),
        ("FAKE_DESCRIPTION", "The administrator's text.", "did not take the trial's description"),
    ],
)
def test_an_unfit_client_is_sent_nothing(bench, monkeypatch, variable, value, message):
    monkeypatch.setenv(variable, value)
    result = bench.command("--yes")
    assert (result.exit_code, message in result.stderr, bench.sent) == (1, True, [])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--client", "no/claude"], "Install Claude Code"),
        (["--budget", "nan"], "above 0"),
        (["--description", "Helps."], "is the current description"),
        (["--description", " "], "is empty"),
        (["--file", "gone.txt"], "Cannot read gone.txt"),
        (["--folder", "gone"], "not a folder"),
        (["--model", "a & b"], "not a model's name"),
    ],
)
def test_bad_arguments(bench, arguments, message):
    result = bench.command("--yes", *arguments)
    assert (result.exit_code, message in result.stderr, bench.sent) == (1, True, [])


def test_an_unknown_agent(bench):
    result = bench.command("--yes", agent="reviwer")
    assert (result.exit_code, "Did you mean 'reviewer'?" in result.stderr) == (1, True)


def test_an_agent_that_the_settings_hide(bench):
    write(bench.folder / ".claude/settings.json", {"permissions": {"deny": ["Agent(reviewer)"]}})
    with pytest.raises(SublensError, match="hidden by Agent"):
        bench.trial()


def test_candidates_from_files(bench):
    (bench.folder / "a.txt").write_bytes("\ufeffレビュー\r\n担当\r\n".encode())
    write(bench.folder / "b.md", "---\nname: reviewer\ndescription: From a file.\n---\nBody.")
    shown = bench.command("--dry-run", "--file", "a.txt", "--file", "b.md").stdout
    assert "Candidate 2: レビュー 担当\nCandidate 3: From a file.\n" in shown


def test_stored_text_follows_the_privacy_settings(bench, monkeypatch):
    bench.trial([], {"review sk-ant-" + "a" * 30: True})
    write(bench.folder / "config/settings.toml", "store_prompt_text = false")
    monkeypatch.setenv("SUBLENS_CONFIG_DIR", str(bench.folder / "config"))
    bench.trial([], {"review privately": True})
    assert bench.usage.sql("select prompt_text from trial_runs order by ran_at").rows() == [
        ("review [secret]",),
        (None,),
    ]

"""Small histories in, exact rows out. Each case is a project of its own, so that one load serves them all."""

from datetime import date, timedelta

import pytest

import sublens
from builders import Transcript
from conftest import isolate
from sublens import charts
from sublens.charts.theme import to_svg

OLD, NEW = {"checker": "Checks things."}, {"checker": "Checks a diff for bugs."}
HOSTILE = "<img src=x onerror=alert(1)> $a$ \x1b[31m 差分を確認します。"


def session(home, project, day, listing, *, prompts=1, chosen=0, text="Tidy the cart module.", model=None, **options):
    """A session in which the agent is called at the first `chosen` prompts."""
    at = f"{date(2026, 10, 1) + timedelta(days=day)}T10:00:00Z"
    main = Transcript(home, at=at, cwd=f"/home/dev/{project}", version=options.get("version", "2.1.358"))
    main.common["entrypoint"] = options.get("entrypoint", "cli")
    if listing:
        main.listing(listing)
    if "claude_md" in options:
        main.attachment(
            "instructions", files=[{"path": f"/home/dev/{project}/CLAUDE.md", "content": options["claude_md"]}]
        )
    for place in range(prompts):
        main.user(text)
        main.reply(model=model or "claude-sonnet-5-6")
        for _ in range(options.get("calls", 1) * (place < chosen)):
            main.delegate("checker")
    return main.save()


@pytest.fixture(scope="module")
def history(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cases")
    home = folder / "claude"
    session(home, "parallel", 0, OLD, prompts=4, chosen=1, calls=3)
    session(home, "parallel", 1, OLD, prompts=2, chosen=2, entrypoint="sdk-cli")
    session(home, "parallel", 2, {"other": "Does other work."}, prompts=3)
    session(home, "standing", 0, OLD, prompts=3, chosen=1, claude_md="Always use the checker agent.")
    session(home, "standing", 1, NEW, claude_md="Always use the checker agent.")
    session(home, "unlisted", 0, None, prompts=3, chosen=1, text="Look for bugs in the cart diff.", version="2.1.50")
    session(home, "unlisted", 1, None, text="Look for bugs in the cart diff.", version="2.1.50")
    session(home, "unlisted", 2, None, chosen=1, text="Use the checker agent on the cart.", version="2.1.50")
    session(home, "variant-a", 0, OLD)
    session(home, "variant-b", 5, NEW)
    session(home, "hostile", 0, {"checker": "差分を見ます。"})
    session(home, "hostile", 1, {"checker": HOSTILE})
    for day in range(8):
        session(home, "new-model", day, OLD, prompts=4)
        session(home, "new-model", day + 10, NEW, prompts=4, chosen=3, model="claude-opus-5-6")
    for day in range(30):
        session(home, "early", day, OLD, prompts=20)
    session(home, "early", 40, NEW, prompts=5)
    session(home, "early", 41, NEW, prompts=5)
    with pytest.MonkeyPatch.context() as patch:
        isolate(patch, folder / "home")
        return sublens.load(home, db=folder / "cases.duckdb")


def test_parallel_calls_are_one_choice_and_scripts_and_absence_stay_out_of_the_rate(history):
    card = history.where(project="parallel", agent_type="checker").scorecard()
    columns = ("offers", "chosen", "rate", "scripted_offers", "scripted_chosen", "runs")
    assert card.select(columns).rows() == [(4, 1, 0.25, 2, 2, 5)]


def test_a_few_prompts_are_too_little_to_call_an_agent_unused(history):
    scope = history.where(project="variant-a")
    assert scope.scorecard()["verdict"].to_list() == ["too little data"]
    assert scope.unused_agents().is_empty()


def test_an_agent_that_claude_md_names_is_not_measurable(history):
    scope = history.where(project="standing")
    verdict = "not measurable: CLAUDE.md names it"
    assert scope.scorecard().select("verdict", "told", "rate").rows() == [(verdict, 0, None), (verdict, 1, None)]
    assert "rewritten on 2026-10-02: not measurable" in repr(scope.rewrite_answer())


def test_without_a_listing_calls_are_counted_and_the_rest_is_unknown(history):
    scope = history.where(project="unlisted")
    columns = ("verdict", "told", "chosen", "runs", "offers", "rate", "description_tokens")
    assert scope.scorecard().select(columns).rows() == [("chosen by itself", 1, 1, 2, None, None, None)]
    assert "unknown at 5 of 5 prompts" in scope.descriptions_answer()
    assert scope.agent_to_tune() is None


def test_without_a_listing_only_a_session_that_ran_the_agent_can_miss_it(history):
    misses = history.where(project="unlisted").missed()
    assert misses.select("reason", "is_offer_known").rows() == [("named", True), ("similar", False), ("similar", False)]


def test_two_projects_texts_are_variants_and_the_same_change_is_pooled(history):
    assert history.where(project=["variant-a", "variant-b"]).rewrites().is_empty()
    pooled = history.where(project=["early", "new-model", "variant-a"]).rewrites()
    assert pooled.select("projects", "prompts_before", "prompts_after").rows() == [(["early", "new-model"], 632, 42)]


def test_a_rewrite_that_came_with_a_new_model_gets_no_credit(history):
    found = history.where(project="new-model").rewrites()
    assert found.select("change", "verdict", "differs_in").rows() == [(0.75, "confounded", ["main model"])]


def test_too_little_data_says_how_much_more_is_needed(history):
    scope = history.where(project="early")
    verdict, needed = scope.rewrites().select("verdict", "prompts_needed").row(0)
    assert verdict == "too little data"
    assert 100 < needed < 1000
    assert f"About {needed} more prompts" in repr(scope.rewrite_answer())
    assert "The old text had too few prompts" in repr(history.where(project="hostile").rewrite_answer())


def test_a_diff_keeps_text_as_text_and_compares_japanese_by_letter(history):
    scope = history.where(project="hostile")
    answer = scope.rewrite_answer()
    assert "差分を[-見-]{+確認し+}ます。" in repr(answer)
    assert "\x1b" not in repr(answer) + scope.tune_answer("checker")
    assert "<img" not in answer._repr_html_()
    assert "&lt;img" in answer._repr_html_()
    assert "<svg" in to_svg(charts.trigger_rate(scope.trigger_rate(by="project")))


def test_without_prompt_text_the_suggestions_say_so(tmp_path, monkeypatch):
    (tmp_path / "settings.toml").write_text("store_prompt_text = false", encoding="utf-8")
    monkeypatch.setenv("SUBLENS_CONFIG_DIR", str(tmp_path))
    home = tmp_path / "claude"
    session(
        home, "shop", 0, NEW | {"inspector": "Checks a diff for bugs too."}, chosen=1, text="Use the checker agent."
    )
    usage = sublens.load(home, db=tmp_path / "private.duckdb")
    with pytest.warns(UserWarning, match="No prompt text is stored"):
        assert usage.missed().select("reason", "text").rows() == [("named", None)]
    with pytest.warns(UserWarning, match="No prompt text is stored"):
        assert usage.overlap().select("agent_type", "rival", "wins").rows() == [("checker", "inspector", None)]
    with pytest.warns(UserWarning, match="No prompt text is stored"):
        assert usage.missing_words().is_empty()
    assert "No prompt text is stored" in usage.tune_answer("checker")

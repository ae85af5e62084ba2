import pytest

import sublens
from builders import Transcript
from sublens import SublensError, charts
from sublens.charts.theme import to_svg


def test_the_default_is_the_busiest_session_and_a_prefix_picks_another(sample, truth):
    assert truth["totals"]["largest_session_id"] in sample.session_answer()
    assert sample.session_tree().height == truth["totals"]["largest_session_runs"]
    other = sample.busiest_sessions().row(3, named=True)
    assert sample.where(until="2020-01-01").session_tree(other["session_id"][:8]).height == other["runs"]


def test_unknown_ids_are_errors(sample):
    with pytest.raises(SublensError, match="No session_id 'zzz'"):
        sample.session_timeline("zzz")
    with pytest.raises(SublensError, match="0 runs match 'zzz'"):
        sample.run_tool_calls("zzz")


def test_a_run_follows_its_parent_even_if_another_started_between(claude):
    main = Transcript(claude)
    main.user("Go")
    first = main.delegate("first")
    main.delegate("second")
    first.delegate("nested")
    main.save()

    tree = sublens.load().session_tree()["position", "parent_position", "level", "agent_type"]
    assert tree.rows() == [(1, 0, 1, "first"), (2, 1, 2, "nested"), (3, 0, 1, "second")]


def test_a_pause_is_cut_to_five_minutes(claude):
    main = Transcript(claude)
    for _ in range(2):
        main.user("Go")
        main.clock.tick(59)
        main.reply()
        main.clock.tick(86400)
    main.save()

    assert sublens.load().session_timeline()["start_minutes", "end_minutes"].rows() == [(0, 1), (6, 7)]


def test_each_of_a_hundred_agents_has_a_labelled_row(claude):
    main = Transcript(claude)
    main.user("Go")
    for _ in range(50):
        main.delegate("翻訳担当").delegate("Plan")
    main.save()
    usage = sublens.load()

    for chart in (charts.session_timeline(usage.session_timeline()), charts.session_tree(usage.session_tree())):
        labels = [part.rpartition(">")[2] for part in to_svg(chart).split("</text>")]
        assert sum("翻訳担当" in label for label in labels) == sum("Plan" in label for label in labels) == 50

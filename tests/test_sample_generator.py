import json
import math
import re
import statistics
from collections import Counter, defaultdict
from datetime import date, timedelta
from pathlib import Path

import pytest

from sample_data.generator import write_history
from sample_data.generator.__main__ import write_sample

SAMPLE = Path(__file__).parent.parent / "sample_data"
TRUTH = json.loads((SAMPLE / "truth.json").read_text(encoding="utf-8"))


def files_in(folder):
    paths = [path for path in folder.rglob("*") if path.is_file()]
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def transcripts_in(folder):
    return {path: [json.loads(line) for line in path.read_bytes().splitlines()] for path in folder.rglob("*.jsonl")}


def calls_in(records):
    blocks = [record["message"]["content"][0] for record in records if record["type"] == "assistant"]
    return [block for block in blocks if block["type"] == "tool_use"]


@pytest.fixture(scope="module")
def transcripts():
    return transcripts_in(SAMPLE / "claude")


@pytest.fixture(scope="module")
def sessions(transcripts):
    return [records for path, records in transcripts.items() if path.parent.name != "subagents"]


def test_the_committed_sample_is_a_fresh_run_and_fits_the_limit(tmp_path):
    write_sample(tmp_path)
    fresh, committed = files_in(tmp_path / "claude"), files_in(SAMPLE / "claude")

    assert sorted(fresh) == sorted(committed)
    assert [name for name in fresh if fresh[name] != committed[name]] == []
    assert (tmp_path / "truth.json").read_bytes() == (SAMPLE / "truth.json").read_bytes()
    assert sum(map(len, committed.values())) == TRUTH["bytes_written"] <= 6_000_000
    assert all(name.isascii() for name in committed)


def test_the_totals_match_a_recount_of_the_files(transcripts, sessions):
    records = [record for lines in transcripts.values() for record in lines]
    responses = {}
    for record in records:
        if record["type"] == "assistant" and not record.get("isApiErrorMessage"):
            message = record["message"]
            usages = (message["usage"], responses.get(message["id"], message["usage"]))
            responses[message["id"]] = max(usages, key=lambda usage: usage["output_tokens"])
    tools = {call["id"]: call["name"] for call in calls_in(records)}
    totals, tokens = TRUTH["totals"], TRUTH["totals"]["tokens"]

    assert len(sessions) == totals["sessions"]
    assert sum("promptSource" in record for record in records) == totals["prompts"]
    assert len(responses) == totals["responses"]
    assert Counter(tools.values()) == totals["tool_calls_by_tool"]
    assert len(transcripts) - len(sessions) == (totals["delegations"] - totals["delegations_by_outcome"]["refused"])
    expected = {
        "input_tokens": tokens["input"],
        "output_tokens": tokens["output"],
        "cache_read_input_tokens": tokens["cache_read"],
        "cache_creation_input_tokens": tokens["cache_write_5m"] + tokens["cache_write_1h"],
    }
    assert {key: sum(usage[key] for usage in responses.values()) for key in expected} == expected


def test_every_file_runs_forward_in_time_within_the_period(transcripts):
    for records in transcripts.values():
        times = [record["timestamp"] for record in records if "timestamp" in record]
        assert times == sorted(times)
        assert TRUTH["first_day"] <= times[0][:10] == times[-1][:10] <= TRUTH["last_day"]


def rate_and_variance(clusters):
    """A rate over (chosen, prompts) pairs, with a variance that treats each pair as one observation."""
    prompts = sum(size for _, size in clusters)
    rate = sum(chosen for chosen, _ in clusters) / prompts
    return rate, sum((chosen - rate * size) ** 2 for chosen, size in clusters) / prompts**2


@pytest.mark.parametrize(("name", "direction"), [("rewrite", 1), ("client_upgrade", -1), ("cosmetic_rewrite", 1)])
def test_a_rate_story_is_clear_by_the_end_of_its_first_week(sessions, name, direction):
    story = TRUTH["stories"][name]
    start = date.fromisoformat(story["date"])
    periods = defaultdict(list)
    for records in sessions:
        day = date.fromisoformat(records[0]["timestamp"][:10])
        prompts = [record["message"]["content"] for record in records if record.get("promptSource") == "typed"]
        chosen = sum(call["input"].get("subagent_type") == story["agent"] for call in calls_in(records))
        assert not any(story["agent"] in prompt for prompt in prompts)
        if prompts and day < start + timedelta(weeks=1):
            periods["before" if day < start else "first_week"].append((chosen, len(prompts)))

    for period, clusters in periods.items():
        chosen, prompts = map(sum, zip(*clusters, strict=True))
        assert story[period] == {"sessions": len(clusters), "prompts": prompts, "chosen": chosen}
    before, before_variance = rate_and_variance(periods["before"])
    after, after_variance = rate_and_variance(periods["first_week"])
    assert direction * (after - before) > 4 * math.sqrt(before_variance + after_variance)


def test_the_cost_jump_stands_out_from_the_earlier_weeks():
    week = TRUTH["stories"]["cost_jump"]["week"]
    costs = TRUTH["totals"]["cost_usd_by_week"]
    earlier = [cost for other, cost in costs.items() if other < week]

    assert costs[week] - max(earlier) > 6 * statistics.stdev(earlier)


def test_seeds_share_no_ids_and_padding_changes_no_count(tmp_path):
    plain = write_history(tmp_path / "plain", seed=2, weeks=1)
    padded = write_history(tmp_path / "padded", seed=2, weeks=1, result_bytes=1_000, snapshot_bytes=5_000)
    write_history(tmp_path / "other", seed=3, weeks=1)

    def ids(folder):
        text = b"".join(files_in(tmp_path / folder).values())
        return set(re.findall(rb'"(?:id|uuid|sessionId|agentId|promptId)":"([^"]+)"', text))

    assert ids("plain") == ids("padded")
    assert ids("plain").isdisjoint(ids("other"))
    assert padded.totals == plain.totals
    assert padded.bytes_written - plain.bytes_written > 5_000 * plain.totals.sessions + 100_000


def test_extra_agents_are_listed_and_chosen_in_an_all_japanese_history(tmp_path):
    truth = write_history(tmp_path, seed=2, weeks=1, extra_agents=45, japanese_share=1)
    records = [record for lines in transcripts_in(tmp_path).values() for record in lines]
    extras = {path.stem for path in tmp_path.glob("agents/*")} - {path.stem for path in SAMPLE.glob("claude/agents/*")}
    listings = [record["attachment"].get("addedTypes") for record in records if "attachment" in record]

    assert len(extras) == 45
    assert {extras <= set(listing) for listing in listings if listing} == {True}
    assert extras & set(truth.totals.delegations_by_agent)
    assert {record["cwd"] for record in records if "cwd" in record} == {"/home/dev/在庫管理"}


def test_a_folder_that_is_not_a_sample_is_left_alone(tmp_path):
    kept = tmp_path / "claude" / "settings.json"
    kept.parent.mkdir()
    kept.write_text("{}", encoding="utf-8")

    with pytest.raises(SystemExit, match="not a generated sample"):
        write_sample(tmp_path)
    assert kept.exists()

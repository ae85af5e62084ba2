import csv
import json

from pytest import approx


def test_by_can_be_repeated_or_comma_separated(cli, sample_db, truth):
    def rows(*by):
        return json.loads(cli("cost", "--db", sample_db, "--no-load", "--format", "json", *by).stdout)

    repeated, separated = rows("--by", "week", "--by", "agent-type"), rows("--by", "week, agent_type")
    assert repeated == [approx(row) for row in separated]
    assert list(repeated[0])[:3] == ["week", "agent_type", "cost_usd"]
    (total,) = rows("--by", "total", "--since", "2026-12-21")
    assert total["cost_usd"] == approx(truth["totals"]["cost_usd_by_week"]["2026-W52"])


def test_notes_follow_a_table_and_stay_out_of_data(cli, session):
    session.delegate("stranger", model="mystery\x1b[2J")
    session.save()
    table = cli("cost").stdout
    assert "Total: at least $0.0003" in table and "list prices" in table and "no price is known for mystery" in table
    assert "\x1b" not in table
    result = cli("cost", "--format", "csv")
    rows = list(csv.DictReader(result.stdout.splitlines()))
    assert [(row["agent_type"], row["unpriced_turns"]) for row in rows] == [("(main thread)", "0"), ("stranger", "1")]
    assert rows[1]["cost_usd"] == ""
    assert "no price is known" in result.stderr and "Your price file is" in result.stderr


def test_an_unknown_grouping_is_a_one_line_error(cli, sample_db):
    result = cli("cost", "--db", sample_db, "--no-load", "--by", "modle")
    assert (result.exit_code, result.stderr) == (1, "Error: Cannot group by 'modle'. Did you mean 'model'?\n")


def test_the_dearest_agent_is_followed_down_to_one_runs_tool_calls(cli, sample):
    options = ["--db", sample.db, "--no-load", "--since", "2026-12-21", "--until", "2026-12-27"]
    [change, *_] = json.loads(cli("cost", "--change", "--format", "json", *options).stdout)
    assert (change["agent_type"], change["cause"]) == ("Explore", "mix")
    assert "The main cause is the model mix" in cli("cost", "--change", *options).stdout
    [run] = json.loads(cli("runs", "--agent-type", "Explore", "--limit", 1, "--format", "json", *options).stdout)
    assert run["tree_cost_usd"] == approx(sample.sql("select max(tree_cost_usd) from agents").item())
    calls = json.loads(cli("runs", run["run_id"][:8], "--format", "json", *options).stdout)
    tools = sample.sql("select tool from tool_calls where run_id = $run order by called_at", run=run["run_id"])
    assert [call["tool"] for call in calls] == tools["tool"].to_list() != []

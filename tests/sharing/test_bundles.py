import io
import json
import random
import zipfile

import polars as pl
import pytest

import sublens
from builders import Transcript
from snapshots import PRIVATE, TABLES, snapshot
from sublens.store import bundle_reader

MARKER = "zebramarker"


def history(home, cwd="/home/dev/shop", at="2026-12-01T10:00:00Z"):
    main = Transcript(home, cwd=cwd, at=at)
    main.user("Ask code-reviewer when you are done.")
    main.listing({"code-reviewer": "Reviews code.", "tester": "Runs tests."})
    main.reply()
    main.clock.tick(3 * 86400)
    main.user("Now fix the cart.")
    main.delegate("code-reviewer")
    main.delegate("tester")
    return main.save()


def contents(path):
    with zipfile.ZipFile(path) as bundle:
        return {name: bundle.read(name) for name in bundle.namelist()}


def repack(path, files):
    with zipfile.ZipFile(path, "w") as bundle:
        for name, content in files.items():
            bundle.writestr(name, content)
    return path


def all_text(path):
    files = contents(path)
    tables = (pl.read_parquet(io.BytesIO(data)) for name, data in files.items() if name.endswith(".parquet"))
    return files["manifest.json"].decode() + "".join(table.write_json() for table in tables)


@pytest.fixture
def bundle(claude, tmp_path):
    history(claude)
    sublens.load().export(tmp_path / "first.zip", "first")
    return tmp_path / "first.zip"


def test_a_bundle_gives_the_tables_of_its_source_without_the_text(sample, tmp_path):
    sample.export(tmp_path / "all.zip")
    merged = sublens.load(tmp_path / "all.zip", db=tmp_path / "team.duckdb")
    assert snapshot(merged, without=PRIVATE) == snapshot(sample, without=PRIVATE)
    assert merged.sql("select count(text) from prompts").item() == 0


def test_overlapping_bundles_add_up_to_the_whole(sample, tmp_path):
    (tmp_path / "team").mkdir()
    sample.where(until="2026-12-02").export(tmp_path / "team" / "early.zip")
    sample.where(since="2026-11-25").export(tmp_path / "team" / "late.zip")
    sample.where(project="shop").export(tmp_path / "team" / "shop.zip")
    merged = sublens.load(tmp_path / "team", db=tmp_path / "team.duckdb")
    assert snapshot(merged, without=PRIVATE) == snapshot(sample, without=PRIVATE)


@pytest.mark.parametrize("bundle_first", [True, False])
def test_a_bundle_and_its_own_transcripts_give_the_same_tables(claude, bundle, tmp_path, bundle_first):
    again = repack(tmp_path / "again.zip", contents(bundle))
    for path in (bundle, claude, again) if bundle_first else (claude, bundle, again):
        both = sublens.load(path, db=tmp_path / "both.duckdb")
    assert snapshot(both) == snapshot(sublens.open())


def test_a_period_keeps_the_triggers_that_earlier_requests_decide(claude, tmp_path):
    history(claude)
    sublens.load().where(since="2026-12-03").export(tmp_path / "late.zip", "late")
    merged = sublens.load(tmp_path / "late.zip", db=tmp_path / "team.duckdb")
    assert merged.sql("select agent_type, trigger from delegations order by 1").rows() == [
        ("code-reviewer", "primed"),
        ("tester", "auto"),
    ]
    assert merged.sql("select count(*), min(sent_at)::date::text from prompts").row(0) == (1, "2026-12-04")
    assert merged.sql("select member, covered_from::date::text from members").rows() == [("late", "2026-12-03")]


def test_runs_linked_only_by_their_task_stay_linked(claude, tmp_path):
    main = Transcript(claude, version="1.0.128")
    main.user("Check the cart.")
    call = main.call("tester", "Run the tests.", tool="Task")
    main.user("Run the tests.", isSidechain=True, parentUuid=None)
    main.reply(isSidechain=True)
    main.result(call)
    main.save()
    sublens.load().export(tmp_path / "old.zip")
    merged = sublens.load(tmp_path / "old.zip", db=tmp_path / "team.duckdb")
    assert merged.sql("select agent_type, tool_use_id, turns from agents").rows() == [("tester", call, 1)]


def test_no_private_text_leaves_by_default(claude, scratch_home, tmp_path, cli):
    project = scratch_home / MARKER / "shop"
    (project / ".claude" / "agents").mkdir(parents=True)
    (project / ".claude" / "agents" / "t.md").write_text(f"---\nname: tester\ndescription: Tests.\nx: {MARKER}\n---\n")
    main = Transcript(claude, cwd=str(project))
    main.user(f"<bash-input>{MARKER} --all</bash-input>")
    main.user(f"Ask tester about {MARKER}.")
    main.attachment("instructions", files=[{"path": f"/{MARKER}/{MARKER}.md", "content": "Use the tester agent."}])
    main.result(main.tool("Bash", {"command": MARKER}), MARKER)
    main.result(main.call("tester", MARKER, description=MARKER), f"Blocked by a hook: {MARKER}", error=True)
    main.delegate("tester", MARKER).meta["description"] = MARKER
    main.save()
    result = cli("export", "-o", tmp_path / "plain.zip")
    assert "2 prompts" in result.output
    assert MARKER not in all_text(tmp_path / "plain.zip")
    assert str(scratch_home) not in all_text(tmp_path / "plain.zip")
    assert "texts.parquet" not in contents(tmp_path / "plain.zip")

    cli("export", "-o", tmp_path / "text.zip", "--with-text")
    with_text = sublens.load(tmp_path / "text.zip", db=tmp_path / "team.duckdb")
    assert snapshot(with_text, TABLES[1:]) == snapshot(sublens.open(), TABLES[1:])


def test_one_repository_under_two_paths_is_one_project(tmp_path):
    (tmp_path / "team").mkdir()
    for member, url in {"one": "git@example.com:Acme/shop.git", "two": "https://u:pw@example.com/acme/shop"}.items():
        checkout = tmp_path / member / f"copy-{member}"
        (checkout / ".git").mkdir(parents=True)
        (checkout / ".git" / "config").write_text(f'[remote "origin"]\n\turl = {url}\n')
        history(tmp_path / member / "claude", str(checkout))
        usage = sublens.load(tmp_path / member / "claude", db=tmp_path / f"{member}.duckdb")
        usage.export(tmp_path / "team" / f"{member}.zip", member)
    team = sublens.load(tmp_path / "team")
    assert team.sql("select member, project, remote from sessions order by 1").rows() == [
        ("one", "shop", "example.com/acme/shop"),
        ("two", "shop", "example.com/acme/shop"),
    ]


def with_manifest(files, **changes):
    return files | {"manifest.json": json.dumps(json.loads(files["manifest.json"]) | changes)}


def with_turns(files, change):
    table = io.BytesIO()
    change(pl.read_parquet(io.BytesIO(files["turns.parquet"]))).write_parquet(table)
    return files | {"turns.parquet": table.getvalue()}


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda files: {"notes.txt": "hello"}, "is not a sublens bundle"),
        (lambda files: with_manifest(files, format="other"), "is not a sublens bundle"),
        (lambda files: with_manifest(files, version=99), "newer sublens (bundle format 99)"),
        (lambda files: with_manifest(files, rows={"../x": 1}), "wrong tables"),
        (lambda files: {name: data for name, data in files.items() if name != "turns.parquet"}, "turns.parquet"),
        (lambda files: files | {"turns.parquet": b"junk"}, "is damaged (turns"),
        (lambda files: with_turns(files, lambda turns: turns.head(1)), "rows or keys are missing"),
        (lambda files: with_turns(files, lambda turns: turns.with_columns(turn_id=None)), "rows or keys are missing"),
        (lambda files: with_turns(files, lambda turns: turns.with_columns(input_tokens=pl.lit("x"))), "is damaged"),
    ],
)
def test_a_bad_bundle_is_refused_and_changes_nothing(bundle, tmp_path, cli, spoil, cause):
    db = sublens.open().db
    before = snapshot(sublens.open(), ["sessions"])
    bad = repack(tmp_path / "bad.zip", spoil(contents(bundle)))
    history(tmp_path / "more")
    result = cli("load", tmp_path / "more", bundle, bad)
    assert (result.exit_code, len(result.output.splitlines())) == (1, 1)
    assert "bad.zip" in result.output
    assert cause in result.output
    assert snapshot(sublens.open(db), ["sessions"]) == before


def test_a_bundle_past_the_size_limit_is_refused(bundle, monkeypatch):
    monkeypatch.setattr(bundle_reader, "MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(sublens.SublensError, match="unpacks to more than"):
        sublens.load(bundle)


def test_random_damage_is_refused_or_harmless(bundle, tmp_path):
    generator, whole, refusals = random.Random(5), bundle.read_bytes(), []
    for attempt in range(25):
        damaged = bytearray(whole[: generator.randrange(1, len(whole))] if attempt % 5 == 0 else whole)
        for _ in range(3):
            damaged[generator.randrange(len(damaged))] = generator.randrange(256)
        (tmp_path / "fuzzed.zip").write_bytes(damaged)
        try:
            sublens.load(tmp_path / "fuzzed.zip")
        except sublens.SublensError as error:
            refusals.append(str(error))
    assert len(refusals) > 15
    assert all("fuzzed.zip" in refusal for refusal in refusals)
    assert sublens.open().sql("select count(*) from turns").item() == 5

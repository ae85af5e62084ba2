"""What a later load adds to an earlier one."""

import json
import shutil
import sys
import time

import pytest

import sublens
from archive.archive_tools import column, small_session, stored_text, tables
from builders import Transcript
from sublens.store import loader
from sublens.transcripts.rows import PARSER_VERSION


def upgrade_parser(monkeypatch):
    for name, module in list(sys.modules.items()):
        if name.startswith("sublens.") and "PARSER_VERSION" in vars(module):
            monkeypatch.setattr(module, "PARSER_VERSION", PARSER_VERSION + 1)


def test_only_changed_files_are_read_and_the_summary_says_what_is_new(claude, db, cli):
    main = small_session(claude)
    first = cli("load", "--db", db).stdout
    assert str(claude) in first
    assert "New: 1 session, 1 prompt, 2 turns, 1 delegation" in first
    assert "Nothing new" in cli("load", "--db", db).stdout
    main.reply()
    main.path.write_bytes(main.content())
    assert "Read 1 file. New: 0 sessions, 0 prompts, 1 turn, 0 delegations" in cli("load", "--db", db).stdout


def test_an_append_to_a_large_file_is_read_alone(claude, db, in_small_pieces):
    main = small_session(claude)
    sublens.load(db=db)
    before, read = len(main.content()), []
    main.reply()
    main.path.write_bytes(main.content())
    loader.load(db, progress=lambda done, total: read.append((done, total)))
    assert read[-1][0] == len(main.content()) - before
    assert column(sublens.open(db), "select count(*) from turns") == [3]


def test_a_run_learns_its_outcome_in_a_later_load(claude, db):
    main = Transcript(claude)
    main.result(main.call("Explore"), "Async agent launched", {"status": "async_launched", "agentId": "a1"})
    main.save()
    [(run_id, outcome)] = sublens.load(db=db).sql("select run_id, outcome from agents").rows()
    assert outcome == "unfinished"
    main.lines.clear()
    main.notify("a1", "killed")
    main.save()
    assert sublens.load(db=db).sql("select run_id, outcome from agents").rows() == [(run_id, "stopped")]


def test_losing_the_first_lines_of_files_changes_nothing(claude, db):
    main = small_session(claude, "Ask code-reviewer")
    main.user("Go on")
    main.reply()
    skill = main.subagent("Base directory for this skill: /skills/audit")
    skill.reply()
    stray = main.subagent()
    stray.reply()
    main.save()
    before = tables(sublens.load(db=db).db)
    del main.lines[:2]
    for child in main.children:
        del child.lines[0]
    main.save()
    after = tables(sublens.load(db=db).db)
    for name, rows in before.items():
        assert after[name] == rows


def test_a_1_0_chain_that_loses_its_first_line_stays_one_run(claude, db):
    main = Transcript(claude, version="1.0.128")
    call = main.call("Explore", tool="Task")
    main.user("Look at the cart.", isSidechain=True, parentUuid=None)
    main.reply(isSidechain=True)
    main.result(call)
    main.save()
    before = tables(sublens.load(db=db).db)["agents"]
    del main.lines[1]
    main.save()
    assert tables(sublens.load(db=db).db)["agents"] == before


def test_files_that_change_between_finding_and_reading(claude, db, monkeypatch):
    deleted, grown, moved = (small_session(claude) for _ in range(3))
    discover = loader.discover

    def disturbed(*arguments):
        found = discover(*arguments)
        deleted.path.unlink()
        shutil.rmtree(deleted.path.with_suffix(""))
        grown.reply()
        grown.save()
        moved.path.rename(claude / "projects" / moved.path.name)
        return found

    with monkeypatch.context() as patch:
        patch.setattr(loader, "discover", disturbed)
        assert sublens.load(db=db).sql("from load_problems").is_empty()
    counts = sublens.load(db=db).sql("select session_id, count(*) from turns group by all")
    assert dict(counts.rows()) == {grown.session_id: 3, moved.session_id: 2}


def test_a_mended_line_is_no_longer_a_problem(claude, db):
    main = small_session(claude)
    main.path.write_bytes(b"{oops\n" + main.content())
    assert column(sublens.load(db=db), "select line from load_problems") == [1]
    main.save()
    assert column(sublens.load(db=db), "select line from load_problems") == []


def test_a_project_keeps_its_remote_when_its_folder_is_deleted(claude, db, tmp_path):
    checkout = tmp_path / "checkout"
    (checkout / ".git").mkdir(parents=True)
    (checkout / ".git" / "config").write_text('[remote "origin"]\nurl = git@git.test:a/till\n', encoding="utf-8")
    main = small_session(claude, cwd=str(checkout))
    sublens.load(db=db)
    shutil.rmtree(checkout)
    main.save()
    small_session(claude, cwd=str(checkout))
    assert column(sublens.load(db=db), "select project from sessions") == ["till", "till"]


def test_a_name_learnt_after_the_transcript_is_gone_still_tells(claude, db):
    main = Transcript(claude)
    main.user("The cart is slow. " * 200 + "Later, ask the tax-wizard agent.")
    main.save()
    sublens.load(db=db)
    main.lines.clear()
    main.user("yes")
    main.delegate("tax-wizard")
    main.save()
    assert column(sublens.load(db=db), "select trigger from delegations") == ["primed"]


def test_a_new_parser_rereads_what_is_on_disk_and_keeps_the_rest(claude, db, monkeypatch):
    gone = small_session(claude, "An old prompt")
    small_session(claude, "Use password=hunter2!x", at="2026-12-02T10:00:00Z")
    with monkeypatch.context() as older:
        older.setattr("sublens.transcripts.prompts.masked", lambda text, limit: text.upper())
        sublens.load(db=db)
    gone.path.unlink()
    upgrade_parser(monkeypatch)
    usage = sublens.load(db=db)
    assert column(usage, "select text from prompts order by sent_at") == ["AN OLD PROMPT", "Use password=[secret]"]
    assert column(usage, "select count(*) from turns") == [4]
    assert "HUNTER2" not in stored_text(db)


def test_a_new_parser_corrects_what_the_old_one_misread(claude, db, monkeypatch):
    """Lines that an older parser misread are stood in for by lines that said something else."""
    main = Transcript(claude)
    reply = main.reply(usage={"output_tokens": 999})
    main.save()
    sublens.load(db=db)
    reply["message"]["usage"]["output_tokens"] = 10
    main.save()
    upgrade_parser(monkeypatch)
    assert column(sublens.load(db=db), "select output_tokens from turns") == [10]


def test_the_retention_warning_follows_the_clients_setting(claude, db, cli, monkeypatch):
    small_session(claude)
    sublens.load(db=db)
    now = time.time()

    def summary_after(days):
        monkeypatch.setattr(time, "time", lambda: now + days * 86400)
        return cli("load", "--db", db).stdout

    assert "cleanupPeriodDays" not in summary_after(10)
    assert "25 days ago, and Claude Code deletes transcripts after 30" in summary_after(25)
    (claude / "settings.json").write_text(json.dumps({"cleanupPeriodDays": 7}), encoding="utf-8-sig")
    assert "may be gone" in summary_after(10)
    (claude / "settings.json").write_text(json.dumps({"cleanupPeriodDays": 3650}), encoding="utf-8")
    assert "cleanupPeriodDays" not in summary_after(100)


def test_the_retention_warning_comes_when_everything_has_been_deleted(claude, db, cli, monkeypatch):
    small_session(claude)
    sublens.load(db=db)
    shutil.rmtree(claude / "projects")
    later = time.time() + 45 * 86400
    monkeypatch.setattr(time, "time", lambda: later)
    assert any("may be gone" in note for note in loader.load(db).notes)


@pytest.mark.parametrize("command", [["cost"], ["load"]])
def test_a_place_that_is_gone_loses_nothing(claude, db, cli, command):
    small_session(claude)
    before = tables(sublens.load(db=db).db)
    shutil.rmtree(claude)
    assert "does not exist" in cli(*command, "--db", db).stderr
    assert tables(db) == before

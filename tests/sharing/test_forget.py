import os
import shutil

import pytest

import sublens
from builders import Transcript, new_uuid
from snapshots import snapshot
from sublens.store.trials import TrialRun, save_trial_runs


def session(home, word, project, at):
    main = Transcript(home, cwd=f"/home/dev/{project}", at=at)
    main.user(f"Look at {word}.")
    main.listing({f"{word}-agent": f"Knows {word}."})
    main.delegate(f"{word}-agent").meta["description"] = f"Label {word}"
    main.reply()
    return main.save()


@pytest.fixture
def sessions(claude):
    return (
        session(claude, "keptword", "shop", "2026-12-01T10:00:00Z"),
        session(claude, "goneword", "goneproject", "2026-12-05T10:00:00Z"),
    )


@pytest.mark.parametrize("choice", ["--project", "--session", "--since"])
def test_forgotten_rows_leave_the_file_and_stay_out(claude, sessions, cli, tmp_path, choice):
    kept, gone = sessions
    value = {"--project": "goneproject", "--session": gone.session_id[:13], "--since": "2026-12-03"}[choice]
    db = sublens.load().db
    assert b"goneword" in db.read_bytes()
    result = cli("forget", choice, value, "--yes")
    assert "This would forget 1 session, 1 prompt, 3 turns, 1 delegation." in result.output

    # The same lines again: touched, in a backup, and copied into a fork of the session.
    gone.save()
    shutil.copytree(claude, tmp_path / "backup")
    usage = sublens.load(claude, tmp_path / "backup")
    assert b"keptword" in db.read_bytes()
    assert b"goneword" not in db.read_bytes()
    assert b"goneproject" not in db.read_bytes()
    alone = sublens.load(kept.path, kept.path.with_suffix(""), db=tmp_path / "alone.duckdb")
    assert snapshot(usage) == snapshot(alone)
    assert db.stat().st_mode & 0o077 == 0 or os.name == "nt"


def test_new_work_in_a_forgotten_session_or_its_fork_loads_alone(claude, sessions):
    _, gone = sessions
    sublens.load().where(project="goneproject").forget(confirm=True)
    fork = Transcript(claude, session_id=new_uuid(), at="2026-12-06T10:00:00Z")
    fork.lines = [line | {"sessionId": fork.session_id} for line in gone.lines]
    for transcript in (gone, fork):
        transcript.user("Something new.")
        transcript.reply()
        transcript.save()
    usage = sublens.load().where(since="2026-12-03")
    assert usage.sql("select text, session_id from prompts order by sent_at").rows() == [
        ("Something new.", gone.session_id),
        ("Something new.", fork.session_id),
    ]
    assert usage.sql("select count(*) from turns").item() == 2
    assert usage.sql("select count(*) from agents").item() == 0


def test_forgetting_a_day_leaves_later_triggers_as_they_were(claude):
    main = Transcript(claude)
    main.user("Use code-reviewer for goneword.")
    main.listing({"code-reviewer": "Reviews code."})
    main.reply()
    main.clock.tick(3 * 86400)
    main.user("Now the cart.")
    main.delegate("code-reviewer")
    main.save()
    sublens.load().where(until="2026-12-01").forget(confirm=True)
    main.save()
    usage = sublens.load()
    assert usage.sql("select text from prompts").rows() == [("Now the cart.",)]
    assert usage.sql("select trigger, description_id is not null from delegations").rows() == [("primed", True)]
    assert b"goneword" not in usage.db.read_bytes()


def test_a_member_is_forgotten_though_their_bundle_is_still_there(claude, sessions, tmp_path):
    session(tmp_path / "other", "otherword", "shop", "2026-12-02T10:00:00Z")
    sublens.load(tmp_path / "other", db=tmp_path / "other.duckdb").export(tmp_path / "other.zip", "leaver")
    sublens.load(claude, tmp_path / "other.zip").where(member="leaver").forget(confirm=True)
    (tmp_path / "other.zip").touch()
    usage = sublens.load()
    assert usage.sql("select count(*) from sessions").item() == 2
    assert b"leaver" not in usage.db.read_bytes()


def test_nothing_goes_without_a_filter_or_without_consent(sessions, cli):
    assert "Say what to forget" in cli("forget", "--yes").output
    assert cli("forget", "--project", "shop", input="n\n").exit_code == 1
    assert sublens.open().sql("select count(*) from sessions").item() == 2


def test_a_trial_of_a_forgotten_prompt_goes_with_it(sessions):
    usage = sublens.load()
    runs = [
        TrialRun(*[text] * 4, sent_at, "Text.", True, prompt_id, text, True, "answered", True, [], None, 0, None, None)
        for prompt_id, text, sent_at in usage.sql("select prompt_id, text, sent_at from prompts").iter_rows()
    ]
    save_trial_runs(usage.db, runs)
    usage.where(project="goneproject").forget(confirm=True)
    assert usage.sql("select prompt_text from trial_runs")["prompt_text"].to_list() == ["Look at keptword."]
    assert b"goneword" not in usage.db.read_bytes()

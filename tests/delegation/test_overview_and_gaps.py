import pytest

import sublens
from builders import Transcript
from sublens import SublensError


def test_the_summary_names_the_sample_and_the_filters_and_no_path(sample, truth):
    assert f"{truth['totals']['responses']:,} turns" in sample.summary()
    assert f"From {truth['first_day']} to {truth['last_day']}" in sample.summary()
    narrowed = sample.where(since="2026-12-21", project="shop").summary()
    assert "synthetic sample" in narrowed
    assert "since 2026-12-21; project shop" in narrowed
    assert "/" not in narrowed


def test_tables_and_columns_come_from_the_comments(sample):
    assert sample.tables().filter(table="sessions")["description"].item() == "One row per main conversation."
    assert sample.columns("turns")["column"].to_list() == sample.sql("from turns limit 0").columns
    with pytest.raises(SublensError, match="Did you mean 'turns'"):
        sample.columns("turn")


def test_each_gap_is_counted(claude):
    main = Transcript(claude)
    main.user("Go")
    main.reply(model="mystery-1")
    main.reply(stop=None)
    main.result(main.call("Plan"), "Report.", {"status": "completed", "agentId": "a0000000000000fff"})
    main.save().path.write_bytes(b"{broken\n" + main.content())
    usage = sublens.load()

    gaps = usage.gaps()
    assert gaps["gap", "cases", "out_of"].rows() == [
        ("unreadable lines or files", 1, None),
        ("format drift in 2.1.358", 1, 1),
        ("runs without a transcript", 1, 1),
        ("unpriced turns", 1, 3),
        ("unfinalised turns", 1, 3),
        ("prompts with unknown offers", 1, 1),
        ("members who do not cover the period", 0, 1),
    ]
    assert "mystery-1" in gaps.filter(gap="unpriced turns")["effect"].item()
    assert "synthetic" not in usage.summary()


def test_coverage_joins_overlapping_bundles_and_finds_holes(claude, tmp_path):
    for day in ("01", "08", "20"):
        main = Transcript(claude, at=f"2025-12-{day}T10:00:00Z")
        main.user("Go")
        main.save()
    own = sublens.load()
    for name, since, until in (("a", "01", "09"), ("b", "05", "10"), ("c", "20", "21")):
        own.where(f"2025-12-{since}", f"2025-12-{until}").export(tmp_path / f"{name}.zip", member="one")
    team = sublens.load(*tmp_path.glob("*.zip"), db=tmp_path / "team.duckdb")

    def covered(since, until):
        return team.where(f"2025-12-{since}", f"2025-12-{until}").coverage()["coverage", "covered_share"].row(0)

    assert covered("01", "10") == ("full", 1)
    assert covered("06", "15") == ("partial", 0.5)
    assert covered("11", "19") == ("missing", 0)

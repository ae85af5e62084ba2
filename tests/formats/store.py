"""Stores a small synthetic database and bundle of the current format: PYTHONPATH=tests python -m formats.store

Run it once for each new format version. The files of a released version never change.
"""

import gzip
import json
import os
import tempfile
from pathlib import Path

import sublens
from builders import Transcript
from snapshots import TABLES, snapshot
from sublens.store.bundle_format import BUNDLE_VERSION
from sublens.store.connection import FORMAT_VERSION

FOLDER = Path(__file__).parent


def as_json(usage):
    return json.loads(json.dumps(snapshot(usage.where(timezone="UTC"), TABLES), default=str))


def write_history(home):
    main = Transcript(home)
    main.user("Use the code-reviewer agent on the cart")
    main.listing({"code-reviewer": "Reviews code.", "translator": "日本語に訳す。"})
    main.delegate("code-reviewer")
    main.reply()
    main.user("README を訳して")
    main.delegate("translator", "Translate the README.", model="claude-haiku-4-5")
    main.result(main.call("nobody"), "Agent type 'nobody' not found.", error=True)
    main.reply()
    main.save()


def store(folder, usage):
    (folder / "rows.json").write_text(json.dumps(as_json(usage), ensure_ascii=False), encoding="utf-8")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        home = Path(name)
        os.environ.update(HOME=name, SUBLENS_CONFIG_DIR=name)
        (home / "settings.toml").write_text('member = "dev"', encoding="utf-8")
        write_history(home / "claude")
        usage = sublens.load(home / "claude", db=home / "archive.duckdb")
        if not (folder := FOLDER / f"database-{FORMAT_VERSION}").exists():
            folder.mkdir()
            (folder / "archive.gz").write_bytes(gzip.compress(usage.db.read_bytes()))
            store(folder, usage)
        if not (folder := FOLDER / f"bundle-{BUNDLE_VERSION}").exists():
            folder.mkdir()
            usage.export(folder / "bundle.zip", with_text=True)
            store(folder, sublens.load(folder / "bundle.zip", db=home / "team.duckdb"))

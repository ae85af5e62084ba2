import subprocess
import sys

from definitions.definition_files import define, write
from sublens.definitions import places


def test_nearest_folder_comes_first_and_the_repository_ends_the_search(tmp_path):
    define(tmp_path / ".claude/agents/outside.md")
    (tmp_path / "郵便 app/.git").mkdir(parents=True)
    for name in ("a.md", "b.md", "deep/c.md", "d.MD", "node_modules/e.md"):
        define(tmp_path / "郵便 app/.claude/agents" / name)
    define(tmp_path / "郵便 app/web/.claude/agents/near.md")
    files = places.project_files(tmp_path / "郵便 app/web")
    assert [file.path.stem for file in files] == ["near", "c", "b", "a"]


def test_user_agents_are_never_a_projects(scratch_home):
    define(scratch_home / ".claude/agents/mine.md")
    (scratch_home / "notes").mkdir()
    assert places.project_files(scratch_home / "notes") == places.project_files(scratch_home) == []
    assert [file.scope for file in places.home_files(scratch_home / ".claude")] == ["user"]


def test_loops_dead_links_and_missing_folders(tmp_path):
    agents = define(tmp_path / ".claude/agents/a.md").parent
    (agents / "loop").symlink_to(agents)
    (agents / "self.md").symlink_to(agents / "self.md")
    (agents / "folder.md").mkdir()
    assert [file.path for file in places.project_files(tmp_path)] == [agents / "a.md"]
    assert places.project_files(tmp_path / "gone") == places.home_files(tmp_path / "gone") == []


def test_only_enabled_plugins_count(tmp_path):
    installs = {f"{name}@m": [{"installPath": str(tmp_path / name)}] for name in ("on", "off", "team")}
    write(tmp_path / "plugins/installed_plugins.json", {"plugins": installs | {"odd@m": 3}})
    write(tmp_path / "settings.json", {"enabledPlugins": {"on@m": True, "off@m": False, "odd@m": True}})
    write(tmp_path / "app/.claude/settings.json", {"enabledPlugins": {"on@m": False, "team@m": True}})
    for path in ("on/agents/db/a.md", "off/agents/a.md", "team/agents/unlisted.md", "team/more/b.md"):
        define(tmp_path / path)
    write(tmp_path / "team/.claude-plugin/plugin.json", {"name": "crew", "agents": ["./more/b.md", "../off"]})
    assert [file.prefix for file in places.home_files(tmp_path)] == ["on:db:"]
    assert places.home_files(tmp_path, tmp_path / "app") == [(tmp_path / "team/more/b.md", "plugin", "crew:")]


def test_a_local_marketplace_is_read_in_place(tmp_path):
    source = {"source": "directory", "path": str(tmp_path / "market")}
    write(tmp_path / "plugins/known_marketplaces.json", {"m": {"source": source}})
    write(tmp_path / "plugins/installed_plugins.json", {"plugins": {"kit@m": [{"installPath": "cache"}]}})
    write(tmp_path / "settings.json", {"enabledPlugins": {"kit@m": True}})
    write(tmp_path / "market/.claude-plugin/marketplace.json", {"plugins": [{"name": "kit", "source": "./k"}]})
    path = define(tmp_path / "market/k/agents/a.md")
    assert places.home_files(tmp_path) == [(path, "plugin", "kit:")]


def test_listing_files_does_not_import_yaml():
    code = "import sys, sublens.definitions.places; sys.exit('yaml' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0

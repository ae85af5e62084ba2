"""Which project a session belongs to."""

from loading.scenarios import scenario


def repository(folder, url):
    (folder / ".git").mkdir(parents=True)
    config = f'[core]\n\tbare = false\n[remote "backup"]\n\turl = git@else.test:a/b\n[remote "origin"]\n\turl = {url}\n'
    (folder / ".git" / "config").write_text(config if url else "", encoding="utf-8")
    return folder


def work_in(case, *folders):
    for day, folder in enumerate(folders, 1):
        case.session(cwd=str(folder), at=f"2026-12-0{day}T10:00:00Z").user("Hello")


@scenario(
    each=[
        ("git@git.test:Acme/Till.git",),
        ("ssh://git@git.test:2222/acme/till.git",),
        ("https://git.test/acme/till/",),
        ("https://dev:p@ss-word@git.test/acme/till.git",),
        ("https://git.test/acme/till.git?access_token=abcdef",),
    ]
)
def test_each_form_of_a_remote_is_one_project_without_credentials(case, url):
    yield work_in(case, repository(case.folder / "checkout", url))
    assert case.rows("sessions", "project remote") == [("till", "git.test/acme/till")]


@scenario
def test_subfolders_and_linked_worktrees_belong_to_their_repository(case):
    root = repository(case.folder / "ledger", None)
    (root / "src").mkdir()
    linked = root / ".git" / "worktrees" / "fix"
    linked.mkdir(parents=True)
    (linked / "commondir").write_text("../..\n", encoding="utf-8")
    (case.folder / "fix").mkdir()
    (case.folder / "fix" / ".git").write_text(f"gitdir: {linked}\n", encoding="utf-8")
    yield work_in(case, root, root / "src", case.folder / "fix", root / ".claude" / "worktrees" / "gone")
    assert case.rows("sessions", "project remote") == [("ledger", None)] * 4


@scenario
def test_a_deleted_subfolder_still_belongs_to_its_repository(case):
    root = repository(case.folder / "stock", "git@git.test:acme/stock.git")
    yield work_in(case, root, root / "removed")
    assert case.rows("sessions", "project") == ["stock", "stock"]


@scenario
def test_two_projects_with_one_name_stay_apart_without_showing_a_path(case):
    yield work_in(case, "/clients/north/api", "/clients/south/api")
    names = case.rows("sessions", "project")
    assert len(set(names)) == 2
    assert all(name.startswith("api") and "/" not in name for name in names)


@scenario(
    each=[
        ("/home/dev/在庫 管理", "在庫 管理"),
        (r"C:\Users\dev\My Kiosk", "My Kiosk"),
        (r"D:\work\depot\.claude\worktrees\agent-a1", "depot"),
        (r"\\server\share\mill", "mill"),
        ("/Users/someone", "~"),
        ("/", "/"),
    ]
)
def test_a_folder_that_is_not_here_is_named_by_its_last_part(case, cwd, project):
    yield work_in(case, cwd)
    assert case.rows("sessions", "project") == [project]


@scenario
def test_windows_spells_one_folder_in_several_ways(case):
    # The editor extension writes a small drive letter, and the terminal a capital.
    yield work_in(case, r"C:\work\forge", r"c:\work\forge", "C:/work/forge")
    assert case.rows("sessions", "project") == ["forge"] * 3


@scenario
def test_a_session_keeps_the_project_where_it_began(case):
    main = case.session(cwd="/home/dev/first")
    main.user("Hello")
    main.reply(cwd="/home/dev/second")
    yield
    assert case.rows("turns", "project") == ["first"]

"""The facts taken from transcripts. Each class is the schema of one archive table; None is NULL.

A row may be partial or repeated: the store merges rows that share their first field.
"""

from datetime import datetime

from msgspec import Struct, field

# Raise this when the parser learns something, so that files still on disk are read again.
PARSER_VERSION = 1

# Among copies of one line, the lowest rank owns it.
ORIGINAL, COPIED_SESSION, SUBAGENT, PROGRESS, REPLAY = range(5)


class Row(Struct, gc=False, omit_defaults=True):
    pass


def _abbreviated(name: str) -> str:
    """In the large tables, whole field names would be half of the bytes handed to the database."""
    return "".join(word[:2] for word in name.split("_"))


class Session(Row):
    session_id: str
    thread_id: int
    is_from_subagent: bool | None = None
    started_at: datetime | None = None
    client_version: str | None = None
    entrypoint: str | None = None
    session_agent: str | None = None
    cwd: str | None = None
    home_id: int | None = None
    # The store adds the rest.
    folder: str | None = None
    remote: str | None = None
    folder_id: int | None = None
    folder_name: str | None = None
    place_id: int | None = None
    member: str | None = None
    is_from_bundle: bool | None = None


class Thread(Row):
    """A main conversation or one subagent's, as one session knows it."""

    thread_id: int
    session_id: str
    agent_id: str | None = None
    started_at: datetime | None = None
    first_uuid: str | None = None
    file: str | None = None
    has_transcript: bool | None = None
    client_version: str | None = None
    agent_type: str | None = None
    is_built_in: bool | None = None
    origin: str | None = None
    parent_thread_id: int | None = None
    depth: int | None = None
    is_background: bool | None = None
    is_stopped: bool | None = None
    workflow_id: str | None = None
    task_label: str | None = None
    task_id: int | None = None


class Prompt(Row):
    prompt_id: str
    thread_id: int
    context_id: int
    copy_rank: int
    sent_at: datetime | None
    is_scripted: bool | None
    is_plan_mode: bool | None
    command: str | None = None
    text: str | None = None
    is_text_cut: bool | None = None
    is_local: bool | None = None
    client_version: str | None = None
    entrypoint: str | None = None


class Turn(Row, rename=_abbreviated):
    turn_id: int
    message_id: str | None
    thread_id: int
    copy_rank: int
    prompt_id: str | None
    model: str | None
    started_at: datetime | None
    input_tokens: int | None
    output_tokens: int | None
    cache_read_tokens: int | None
    cache_write_tokens: int | None
    cache_write_1h_tokens: int | None = None
    web_searches: int | None = None
    is_output_final: bool | None = None
    kind: str | None = None
    requested_model: str | None = None
    speed: str | None = None
    geo: str | None = None
    effort: str | None = None


class ToolCall(Row, rename=_abbreviated):
    tool_use_id: str
    turn_id: int | None = None
    tool: str | None = None
    called_at: datetime | None = None
    ended_at: datetime | None = None
    is_error: bool | None = None


class Call(Row):
    """What an Agent or Task call asked for."""

    tool_use_id: str
    thread_id: int
    context_id: int
    copy_rank: int
    prompt_id: str | None
    called_at: datetime | None
    is_resume: bool
    agent_type: str | None = None
    model: str | None = None
    task_label: str | None = None
    client_version: str | None = None


class CallResult(Row):
    """What an Agent, Task or Workflow call answered. The outcome is NULL for a start in the background."""

    tool_use_id: str
    thread_id: int
    ended_at: datetime | None
    outcome: str | None = None
    refusal: str | None = None
    refusal_detail: str | None = None
    agent_type: str | None = None
    is_background: bool | None = None
    teammate_thread_id: int | None = None
    workflow_id: str | None = None
    result_bytes: int | None = None


class Link(Row):
    """Evidence that a call, or some other launch, started or resumed a thread.

    Where only the text of the task ties the two, `thread_id` holds the thread's `task_id`.
    """

    link_id: int
    thread_id: int
    tool_use_id: str


class Ending(Row):
    """How a thread stood at some moment, by its own lines or by a notice to its parent."""

    ending_id: int
    thread_id: int
    seen_at: datetime | None
    outcome: str
    is_own: bool
    result_bytes: int | None = None


class Passage(Row):
    """Text that could have told the model to use an agent. Only its name-shaped words are kept."""

    passage_id: int
    context_id: int
    prompt_id: str | None
    seen_at: datetime | None
    kind: str
    source: str | None = None
    text_id: int | None = None
    delegation_phrases: list[str] | None = None


class Text(Row):
    text_id: int
    words: list[int]


class Name(Row):
    """An agent's name, with the hashes that it has among the words of a text."""

    agent_type: str
    full_hash: int
    short_hash: int


class Listing(Row):
    listing_id: int
    context_id: int
    listed_at: datetime | None
    effective_at: datetime | None
    # False for a change to a listing that the file no longer has.
    is_complete: bool
    roster_id: int


class Roster(Row):
    """The descriptions on offer after a listing. Most sessions share one."""

    roster_id: int
    description_ids: list[str]


class Description(Row):
    description_id: str
    agent_type: str
    description: str
    is_built_in: bool | None = None


class ClientTotal(Row):
    total_id: int
    thread_id: int
    counting_since: int
    total_usd: float


class Problem(Row):
    problem_id: int
    file_id: int
    file: str
    line: int | None
    problem: str


class Cursor(Row):
    """How far a file has been read. Only a large file keeps what it takes to go on from there."""

    file_id: int
    # Sizes and change times of the file and its meta file.
    signature: int
    offset: int | None = None
    fingerprint: int | None = None
    state: str | None = None
    is_without_text: bool | None = None


class Rows(Struct):
    """The output of parsing. Each field is named after its table."""

    sessions: list[Session] = []
    threads: list[Thread] = []
    prompts: list[Prompt] = []
    turns: list[Turn] = []
    tool_calls: list[ToolCall] = []
    calls: list[Call] = []
    call_results: list[CallResult] = []
    links: list[Link] = []
    endings: list[Ending] = []
    passages: list[Passage] = []
    listings: list[Listing] = []
    client_totals: list[ClientTotal] = []
    problems: list[Problem] = []
    cursors: list[Cursor] = []
    # These repeat so often that they are kept by key.
    texts: dict[int, Text] = field(default_factory=dict)
    names: dict[str, Name] = field(default_factory=dict)
    rosters: dict[int, Roster] = field(default_factory=dict)
    descriptions: dict[str, Description] = field(default_factory=dict)

"""The archive's stored tables: how copies of a row merge, and which columns may leave in a bundle."""

from typing import NamedTuple

from sublens.store import records
from sublens.store.tables import column_types
from sublens.store.trials import TrialRun
from sublens.transcripts import rows


class Fact(NamedTuple):
    row: type[rows.Row]
    # Among rows with one key, each column takes its first value that is not NULL in this order...
    prefer: str = ""
    # ...except these, which take the largest or the smallest.
    greatest: str = ""
    least: str = ""
    # The allowlist for bundles, and what `--with-text` adds to it. A table with none stays at home.
    exported: str = ""
    text: str = ""
    # For a row that others refer to, a condition that holds while any does. It outlives `forget` that long.
    needed_if: str = ""

    @property
    def key(self) -> str:
        return self.row.__struct_fields__[0]


# Trying to compress these takes long and gains little.
_RANDOM_IDS = ("turn_id", "message_id", "tool_use_id")
_HAS_WORK = "thread_id in (select thread_id from _facts.turns union select thread_id from _facts.prompts)"

# A table comes after those that its `needed_if` reads.
FACTS = {
    "prompts": Fact(
        rows.Prompt,
        prefer="copy_rank, thread_id, context_id",
        greatest="is_local",
        exported="prompt_id thread_id context_id copy_rank sent_at is_scripted is_plan_mode command is_text_cut "
        "is_local client_version entrypoint",
        text="text",
    ),
    "turns": Fact(
        rows.Turn,
        prefer="copy_rank, thread_id, prompt_id",
        greatest="output_tokens is_output_final web_searches cache_write_1h_tokens",
        least="started_at",
        exported="turn_id message_id thread_id copy_rank prompt_id model started_at input_tokens output_tokens "
        "cache_read_tokens cache_write_tokens cache_write_1h_tokens web_searches is_output_final kind "
        "requested_model speed geo effort",
    ),
    "tool_calls": Fact(
        rows.ToolCall,
        greatest="is_error",
        least="turn_id tool called_at ended_at",
        exported="tool_use_id turn_id tool called_at ended_at is_error",
    ),
    "calls": Fact(
        rows.Call,
        prefer="copy_rank, thread_id, context_id, prompt_id",
        exported="tool_use_id thread_id context_id copy_rank prompt_id called_at is_resume agent_type model "
        "client_version",
        text="task_label",
    ),
    "call_results": Fact(
        rows.CallResult,
        prefer="ended_at, thread_id",
        exported="tool_use_id thread_id ended_at outcome refusal agent_type is_background teammate_thread_id "
        "workflow_id result_bytes",
        text="refusal_detail",
    ),
    "links": Fact(rows.Link, exported="link_id thread_id tool_use_id"),
    "endings": Fact(
        rows.Ending,
        greatest="result_bytes",
        least="seen_at",
        exported="ending_id thread_id seen_at outcome is_own result_bytes",
    ),
    "passages": Fact(
        rows.Passage,
        prefer="prompt_id, seen_at",
        exported="passage_id context_id prompt_id seen_at kind delegation_phrases",
        text="source",
    ),
    "namings": Fact(records.Naming, exported="naming_id passage_id agent_type cues"),
    "listings": Fact(
        rows.Listing,
        prefer="is_complete desc, effective_at",
        exported="listing_id context_id listed_at effective_at is_complete roster_id",
    ),
    "client_totals": Fact(
        rows.ClientTotal, greatest="total_usd", exported="total_id thread_id counting_since total_usd"
    ),
    "threads": Fact(
        rows.Thread,
        prefer="started_at",
        greatest="has_transcript is_background is_stopped origin",
        exported="thread_id session_id agent_id started_at first_uuid has_transcript client_version agent_type "
        "is_built_in origin parent_thread_id depth is_background is_stopped workflow_id",
        text="task_label",
        needed_if=_HAS_WORK,
    ),
    "sessions": Fact(
        rows.Session,
        prefer="is_from_bundle, is_from_subagent, started_at, remote = ''",
        least="member",
        exported="session_id thread_id is_from_subagent started_at client_version entrypoint session_agent home_id "
        "remote folder_id folder_name place_id member is_from_bundle",
        needed_if="session_id in (select session_id from _facts.threads)",
    ),
    "definitions": Fact(
        records.DefinitionVersion,
        prefer="file",
        exported="version_id place_id file_id scope precedence saved_at agent_type description_id model member",
        needed_if="place_id in (select unnest([0, place_id, home_id]) from _facts.sessions)",
    ),
    "denials": Fact(records.Denial, exported="denial_id place_id rule"),
    "rosters": Fact(
        rows.Roster,
        exported="roster_id description_ids",
        needed_if="roster_id in (select roster_id from _facts.listings)",
    ),
    "descriptions": Fact(
        rows.Description,
        least="is_built_in",
        exported="description_id agent_type description is_built_in",
        needed_if="description_id in (select unnest(description_ids) from _facts.rosters "
        "union select description_id from _facts.definitions)",
    ),
    "texts": Fact(rows.Text, needed_if="text_id in (select text_id from _facts.passages)"),
    "names": Fact(
        rows.Name,
        exported="agent_type full_hash short_hash",
        needed_if="agent_type in (select agent_type from _facts.descriptions "
        "union select agent_type from _facts.threads union select agent_type from _facts.call_results "
        "union select coalesce(agent_type, 'general-purpose') from _facts.calls)",
    ),
    "coverage": Fact(records.Coverage, exported="coverage_id member covered_from covered_until"),
    "trial_runs": Fact(TrialRun),
    "problems": Fact(rows.Problem),
    "cursors": Fact(rows.Cursor),
    "sources": Fact(records.Source),
}


def create_table(name: str) -> str:
    fact = FACTS[name]
    columns = (
        f'"{column}" {kind}'
        + " not null" * (column == fact.key)
        + " using compression uncompressed" * (column in _RANDOM_IDS)
        for column, kind in column_types(fact.row).items()
    )
    return f"create table _facts.{name} ({', '.join(columns)}, parser_version integer)"


def tombstone(name: str, column: str | None = None) -> str:
    """What `forget` keeps of a row's key, so that no later load brings the row back."""
    return f"md5_number_lower('{name} ' || {column or FACTS[name].key})"


def not_forgotten(name: str) -> str:
    fact = FACTS[name]
    condition = f"{tombstone(name)} not in (from _facts.forgotten)"
    # The rest of a forgotten request may arrive later, or as a copy in another session.
    if "prompt_id" in fact.row.__struct_fields__[1:]:
        condition += f" and (prompt_id is null or {tombstone('prompts', 'prompt_id')} not in (from _facts.forgotten))"
    return f"({condition}) or ({fact.needed_if})" if fact.needed_if else condition


def merged_rows(name: str, copies: str) -> str:
    """One row per key. Every column takes part in the order, so the order of arrival cannot matter."""
    fact = FACTS[name]
    extremes = dict.fromkeys(fact.greatest.split(), "max") | dict.fromkeys(fact.least.split(), "min")
    columns = fact.row.__struct_fields__[1:]
    ranked = [f'"{column}"' for column in columns if column not in extremes]
    order = ", ".join(filter(None, [fact.prefer, "parser_version desc", *ranked]))
    # A newer parser's reading of an equally good copy replaces the older one. Rows with no rank are
    # pieces from different files, of which some may be gone, so there the older one still fills gaps.
    is_ranked = "copy_rank" in columns
    newest = f"max(parser_version) over (partition by {fact.key} {'order by copy_rank' * is_ranked})"

    def value(column: str) -> str:
        aggregate = f'{extremes[column]}("{column}")' if column in extremes else f'arg_min("{column}", place)'
        if column in fact.text.split() or not (is_ranked or column in extremes):
            return aggregate
        return (
            f"{aggregate} filter (is_newest)" if is_ranked else f"coalesce({aggregate} filter (is_newest), {aggregate})"
        )

    values = ", ".join(f'{value(column)} as "{column}"' for column in columns)
    return f"""
        select {fact.key}, {values}, max(parser_version) as parser_version
        from (select *, row_number() over (partition by {fact.key} order by {order}) as place,
                     parser_version is not distinct from {newest} as is_newest
              from {copies})
        group by {fact.key}"""

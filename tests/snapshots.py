"""Reads public tables in a form that can be compared between databases."""

TABLES = ("sessions", "prompts", "turns", "tool_calls", "agents", "delegations", "models", "descriptions", "offers")
# What a default bundle leaves out.
PRIVATE = {"folder", "text", "task_label", "refusal_detail", "told_in", "trigger_evidence"}


def snapshot(usage, tables=TABLES, without=()):
    """Sums of floats depend on their order, so they are rounded."""
    import polars as pl

    frames = {name: usage.sql(f"from {name} order by all").drop(without, strict=False) for name in tables}
    return {name: frame.with_columns(pl.col(pl.Float64).round(9)).to_dicts() for name, frame in frames.items()}

"""Pieces of the sentences that answers are made of."""

from collections.abc import Sequence


def listed(names: Sequence[str], most: int = 6) -> str:
    """'a, b and c', or 'a, b and 40 more'."""
    shown = list(names) if len(names) <= most else [*names[: most - 1], f"{len(names) - most + 1:,} more"]
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))

"""Stable keys. They are stored, so changing one needs a migration."""

from xxhash import xxh3_64_hexdigest, xxh3_64_intdigest


def key(text: str) -> int:
    """A hash that fits a signed 64-bit column."""
    return xxh3_64_intdigest(text.encode("utf-8", "surrogatepass")) >> 1


def thread_key(session_id: str, agent_id: str | None = None) -> int:
    return key(f"{session_id}/{agent_id or ''}")


def description_key(agent_type: str, description: str) -> str:
    return xxh3_64_hexdigest(f"{agent_type}\0{description}".encode())

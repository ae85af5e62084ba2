"""Writes a synthetic Claude Code folder with planted stories, and counts what it wrote."""

from .history import write_history
from .truth import Truth

__all__ = ["Truth", "write_history"]

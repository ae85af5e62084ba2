"""Replays past prompts through Claude Code to compare descriptions of an agent."""

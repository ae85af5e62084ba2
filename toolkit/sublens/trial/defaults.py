"""Defaults that the command and the Python call share."""

BUDGET_USD = 20.0
PROMPT_COUNT = 60
MAX_STEPS = 6
JOBS = 4
TIMEOUT_SECONDS = 300.0
CLIENT = "claude"

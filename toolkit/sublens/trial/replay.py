"""One prompt under one description: speaks the Agent SDK's protocol to the client and notes what it does."""

import json
import re
import subprocess
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Literal

from sublens.definitions.settings import listed, lookup
from sublens.text import printable
from sublens.transcripts.secrets import masked
from sublens.trial.client import kill_client
from sublens.trial.subject import Subject

Outcome = Literal["triggered", "quiet", "step_limit", "error", "timeout", "over_budget"]
ANSWERS: tuple[Outcome, ...] = ("triggered", "quiet", "step_limit")

_READING_TOOLS = ("Read", "Grep", "Glob", "ToolSearch")
_AGENT_TOOLS = ("Agent", "Task")
# A bare refusal would send the model looking for another way, such as another agent.
_REFUSAL = (
    "Skipped, because this session is a dry run. Go on with your next step as if it had succeeded."
    " Read, Grep and Glob do work."
)
_LOGIN = "Claude Code is not logged in, or its key was refused. Run `claude auth login`."
_FATAL_ERRORS = {
    "authentication_failed": _LOGIN,
    "oauth_org_not_allowed": _LOGIN,
    "rate_limit": "Claude's rate limit was reached. Wait until it resets, or lower --jobs.",
    "billing_error": "Claude refused the request for a billing reason. Check the account's credit.",
    "model_not_found": "The model is not available to this account. Choose one with --model.",
}
_SECONDS_TO_STOP = 5
_DETAIL_LIMIT = 300


@dataclass
class Observation:
    """What one run showed."""

    outcome: Outcome = "error"
    agents_called: list[str] = field(default_factory=list)
    cost_usd: float | None = 0.0
    model: str | None = None
    client_version: str | None = None
    error: str | None = None
    fatal_error: str | None = None  # one that every other run would meet too


class Replay:
    """Drives a started client through one turn. It ends early once the agent on trial is called."""

    def __init__(self, process: subprocess.Popen[bytes], subject: Subject, description: str, prompt: str) -> None:
        self._process = process
        self._subject = subject
        self._description = description
        self._prompt = prompt
        self._seen = Observation()
        self._offered: list[str] = []
        self._ending: str | None = None
        self._last_words = "no message"
        self._is_late = False
        self._writing = threading.Lock()

    def watch(self, timeout: float) -> Observation:
        """Runs the turn to its end."""
        timers = [
            threading.Timer(timeout, self._interrupt),
            threading.Timer(timeout + _SECONDS_TO_STOP, self.kill),
        ]
        for timer in timers:
            timer.start()
        try:
            self._converse()
            self._process.wait()
        finally:
            self.kill()
            for timer in timers:
                timer.cancel()
            self._process.wait()
        return self._conclude(timeout)

    def kill(self) -> None:
        """Ends the client at once."""
        kill_client(self._process)

    def _converse(self) -> None:
        assert self._process.stdout
        self._request(
            "initialize",
            hooks={"PreToolUse": [{"hookCallbackIds": ["gate"], "onFailure": "block"}]},
            agents={self._subject.agent_type: self._subject.defined_with(self._description)},
            title="sublens trial",  # else a model is paid to make one up
        )
        with self._process.stdout as lines:
            for line in lines:
                try:
                    message = json.loads(line)
                except ValueError:  # standard error shares this pipe
                    self._last_words = line.decode("utf-8", "replace").strip() or self._last_words
                else:
                    self._handle(message)
        self._hang_up()

    def _handle(self, message: Any) -> None:
        match message:
            case {"type": "control_response", "response": {"request_id": "initialize"} as response}:
                self._begin(response)
            case {"type": "control_request", "request_id": request_id, "request": request}:
                response = {"subtype": "success", "request_id": request_id, "response": self._refuse(request)}
                self._send({"type": "control_response", "response": response})
            case {"type": "system", "subtype": "init"}:
                self._seen.model = message.get("model")
                self._seen.client_version = message.get("claude_code_version")
                if not set(_AGENT_TOOLS) & set(listed(message.get("tools"))):
                    self._give_up("Claude Code's settings leave the model no Agent tool.")
            case {"type": "system", "subtype": "model_fallback" | "model_refusal_fallback"}:
                self._seen.error = message.get("content") or "The client switched to another model."
            case {"type": "system", "subtype": "api_retry", "error": error, "usage_limit": dict()}:
                self._give_up(_FATAL_ERRORS.get(error, _FATAL_ERRORS["rate_limit"]))
            case {"type": "assistant", "error": str(error)}:
                self._seen.fatal_error = self._seen.fatal_error or _FATAL_ERRORS.get(error)
            case {"type": "assistant", "message": {"content": list(blocks)}}:
                for block in blocks:
                    if block.get("type") == "tool_use":
                        self._note_call(block.get("name"), block.get("input"))
            case {"type": "result"}:
                self._end(message)

    def _begin(self, response: dict[str, Any]) -> None:
        """Sends the prompt, but only once the client has confirmed our hook and the text on trial."""
        agents = {agent["name"]: agent["description"] for agent in listed(lookup(response, "response", "agents"))}
        self._offered = list(agents)
        if response.get("subtype") != "success" or lookup(response, "response", "hooks_applied") is False:
            self._give_up(f"Claude Code refused the trial's set-up: {response.get('error', 'no hooks')}")
        elif agents.get(self._subject.agent_type) != self._description:
            self._give_up(f"Claude Code did not take the trial's description of {self._subject.agent_type!r}.")
        else:
            self._seen.cost_usd = None
            # A leading slash would run a command or a skill, shell lines and all.
            content = re.sub(r"^/", " /", self._prompt)
            self._send({"type": "user", "message": {"role": "user", "content": content}})

    def _refuse(self, request: dict[str, Any]) -> dict[str, Any]:
        """The answer to the client's question. Reading is left to the user's own permission rules."""
        if request.get("subtype") != "hook_callback":
            return {"behavior": "deny", "message": _REFUSAL}
        tool = lookup(request, "input", "tool_name")
        if tool in _READING_TOOLS:
            return {}
        self._note_call(tool, lookup(request, "input", "tool_input"))
        decision = {"permissionDecision": "deny", "permissionDecisionReason": _REFUSAL}
        return {
            "continue": self._subject.agent_type not in self._seen.agents_called,
            "hookSpecificOutput": {"hookEventName": "PreToolUse", **decision},
        }

    def _note_call(self, tool: object, arguments: object) -> None:
        if tool not in _AGENT_TOOLS:
            return
        asked = str(lookup(arguments, "subagent_type") or "general-purpose")
        alike = (name for name in self._offered if _loosely(name) == _loosely(asked))
        agent_type = asked if asked in self._offered else next(alike, printable(asked))
        if agent_type not in self._seen.agents_called:
            self._seen.agents_called.append(agent_type)

    def _end(self, result: dict[str, Any]) -> None:
        self._seen.cost_usd = result.get("total_cost_usd")
        failed = result.get("is_error") and result.get("subtype") == "success"
        self._ending = "error" if failed else result.get("subtype")
        self._last_words = result.get("result") or " ".join(map(str, listed(result.get("errors"))))
        self._hang_up()

    def _conclude(self, timeout: float) -> Observation:
        seen = self._seen
        if problem := seen.fatal_error or seen.error:
            seen.error = _brief(problem)
        elif self._subject.agent_type in seen.agents_called:
            seen.outcome = "triggered"
        elif self._is_late:
            seen.outcome, seen.error = "timeout", f"No end within {timeout:g} seconds."
        elif self._ending == "success":
            seen.outcome = "quiet"
        elif self._ending == "error_max_turns":
            seen.outcome = "step_limit"
        elif self._ending == "error_max_budget_usd":
            seen.outcome, seen.error = "over_budget", "Its share of the budget ran out."
        elif self._ending:
            seen.error = _brief(self._last_words)
        else:
            seen.error = _brief(f"Claude Code exited with status {self._process.returncode}: {self._last_words}")
        return seen

    def _give_up(self, reason: str) -> None:
        self._seen.fatal_error = reason
        self.kill()

    def _interrupt(self) -> None:
        """Unlike killing it, this lets the client say what the run has cost."""
        self._is_late = self._ending is None
        self._request("interrupt")

    def _request(self, subtype: str, **fields: object) -> None:
        self._send({"type": "control_request", "request_id": subtype, "request": {"subtype": subtype, **fields}})

    def _send(self, message: dict[str, Any]) -> None:
        assert self._process.stdin
        # A client that has gone is reported when its output ends.
        with self._writing, suppress(OSError, ValueError):
            self._process.stdin.write(json.dumps(message).encode("ascii") + b"\n")
            self._process.stdin.flush()

    def _hang_up(self) -> None:
        assert self._process.stdin
        with self._writing, suppress(OSError):
            self._process.stdin.close()


def _loosely(agent_type: str) -> str:
    """The client takes `Code Reviewer` and `code_reviewer` for `code-reviewer`."""
    return re.sub(r"[\s_-]", "", agent_type.casefold())


def _brief(text: str) -> str:
    return masked(printable(text), _DETAIL_LIMIT)

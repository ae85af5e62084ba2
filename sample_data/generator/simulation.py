"""Plays one planned session and produces its files."""

from dataclasses import replace
from random import Random

import msgspec

from . import cast, endings
from .billing import HAIKU, OPUS, SONNET, Bill, Tokens
from .cast import Agent, value_on
from .endings import Run
from .records import Record, Transcript, new_id, new_uuid, padding, text_block, usage_record
from .schedule import COMMAND, Call, Request, SessionPlan
from .threads import Thread
from .truth import DelegationRow, PromptRow, Tally

_ALIASES = {"sonnet": SONNET, "haiku": HAIKU}
_MAIN_TOOLS = ("Read", "Read", "Edit", "Edit", "Bash", "Bash", "Grep")
_MAIN_TOOL_ROUNDS = (0, 1, 1, 1, 1, 2)
_BACKGROUND_RATE = 0.12
_FAILURE_RATE = 0.02
_STOP_RATE = 0.02
_TURN_LIMIT_RATE = 0.08


class Session:
    """Call `play()` once."""

    def __init__(self, rng: Random, tally: Tally, plan: SessionPlan, agents: list[Agent], result_bytes: int) -> None:
        self._rng = rng
        self._tally = tally
        self._plan = plan
        self._day = plan.start.date()
        self._offered = [agent for agent in agents if plan.project in agent.projects]
        self._names = [agent.name for agent in self._offered]
        self._id = new_uuid(rng)
        self._prompt_id = ""
        self._files: dict[str, bytes] = {}
        self._client = {
            "cwd": plan.project.cwd,
            "version": cast.CLIENT_VERSION.on(self._day),
            "entrypoint": "sdk-cli" if plan.requests[0].mode == "sdk" else "cli",
        }
        self._main = Thread(
            rng,
            tally,
            Bill(),
            Transcript(rng, self._id, plan.start),
            plan.project.cwd,
            OPUS,
            agent_name=None,
            cached_tokens=14_000,
            new_tokens=rng.randint(3_000, 6_000),
            result_bytes=result_bytes,
        )

    def play(self, snapshot_bytes: int) -> dict[str, bytes]:
        """The session's files, by their path below the project's folder."""
        main, project = self._main, self._plan.project.name
        told: set[str] = set()
        for index, request in enumerate(self._plan.requests):
            self._write_prompt(request)
            if index == 0:
                self._write_listing(main.transcript)
                self._write_snapshots(snapshot_bytes)
            self._answer(request)
            told |= {agent.name for agent in request.told}
            untold = set(self._names) - told
            chosen = untold & {call.agent.name for wave in request.waves for call in wave}
            row = PromptRow(self._day, self._id, project, request.mode == "sdk", untold, chosen)
            self._tally.prompts.append(row)
            main.transcript.wait(20, 700)
        main.bill.add_side_requests(percent=self._rng.randint(2, 6))
        started = round(self._plan.start.timestamp() * 1000)
        main.transcript.add_unchained(
            {"type": "cost-state", "sessionId": self._id, "startTime": started, **main.bill.cost_state()}
        )
        self._tally.client_nano_usd += main.bill.nano_usd.total()
        return self._files | {f"{self._id}.jsonl": main.transcript.encode()}

    def _write_prompt(self, request: Request) -> None:
        main, transcript = self._main, self._main.transcript
        self._prompt_id = new_uuid(self._rng)
        fields: Record = {"promptId": self._prompt_id, **self._client}
        if request.mode == "sdk":
            fields["promptSource"] = "sdk"
        else:
            fields |= {"promptSource": "typed", "origin": {"kind": "human"}}
        if request.mode == "plan":
            fields["permissionMode"] = "plan"
        main.new_tokens += self._rng.randint(30, 200)
        main.attribution = {}
        if request.mode == "command":
            tags = {"message": COMMAND, "name": f"/{COMMAND}", "args": request.text}
            lines = (f"<command-{tag}>{text}</command-{tag}>" for tag, text in tags.items())
            transcript.user("\n".join(lines), **fields)
            body = f"Use the {request.told[0].name} agent to write the entry for {request.text}."
            transcript.user([text_block(body)], isMeta=True, promptId=self._prompt_id)
            main.attribution = {"attributionSkill": COMMAND}
            return
        transcript.user(request.text, **fields)
        if request.mode == "mention":
            transcript.attach("agent_mention", agentType=request.told[0].name)
        elif request.mode == "plan":
            transcript.attach("plan_mode", reminderType="full", isSubAgent=False)

    def _write_listing(self, transcript: Transcript) -> None:
        transcript.attach(
            "agent_listing_delta",
            addedTypes=self._names,
            addedLines=[agent.listing_line(self._day) for agent in self._offered],
            removedTypes=[],
            isInitial=True,
            builtInTypes=[agent.name for agent in self._offered if agent.is_built_in],
        )

    def _write_snapshots(self, size: int) -> None:
        if not size:
            return
        # These draw no ids, so padding leaves the rest of the history as it is.
        transcript, bulk = self._main.transcript, padding(size // 2)
        snapshot = {"type": "prompt_snapshot", "systemPrompt": [bulk]}
        message = {"role": "user", "content": [text_block(bulk)]}
        transcript.add_unchained({"type": "attachment", "attachment": snapshot, "sessionId": self._id})
        transcript.add_unchained({"type": "api-request-blob", "sessionId": self._id, "message": message})

    def _answer(self, request: Request) -> None:
        main = self._main
        if not request.waves:
            for _ in range(self._rng.choice(_MAIN_TOOL_ROUNDS)):
                main.use_tool(_MAIN_TOOLS, request.script, tokens_per_result=1_200)
        is_interrupted = False
        for wave in request.waves:
            is_interrupted = self._delegate(main, wave, depth=1, parent_id=None)
        if not is_interrupted:
            main.say(request.script.phrase("answer"))

    def _delegate(self, parent: Thread, calls: tuple[Call, ...], depth: int, parent_id: str | None) -> bool:
        """Make the calls in one response and wait for them. Returns whether the user interrupted."""
        transcript, first = parent.transcript, calls[0]
        is_simple = depth == 1 and len(calls) == 1 and not first.nested
        is_background = is_simple and (first.agent is cast.FORK or self._rng.random() < _BACKGROUND_RATE)
        blocks = [parent.tool_use("Agent", _arguments(call, is_background)) for call in calls]
        parent.respond(blocks)
        runs = []
        for call, block in zip(calls, blocks, strict=True):
            outcome, model = "refused", None
            if call.refusal:
                endings.write_refusal(transcript, call, block["id"], self._names)
            else:
                outcome = self._draw_outcome(call.agent, is_background) if is_simple else "completed"
                meta: Record = {
                    "toolUseId": block["id"],
                    "spawnDepth": depth,
                    "requestShape": "background" if is_background else "foreground",
                }
                if parent_id:
                    meta["parentAgentId"] = parent_id
                runs.append(self._run(parent, call, outcome, meta))
                model = runs[-1].model
            self._tally.delegations.append(
                DelegationRow(
                    self._day, self._id, call.agent.name, call.trigger, outcome, call.refusal, model, depth,
                    is_background and not call.refusal,
                )
            )  # fmt: skip
        for run in sorted(runs, key=lambda run: run.ended_at):
            if is_background:
                endings.write_launch(transcript, run)
                parent.say(run.call.script.phrase("waiting"))
            transcript.now = max(transcript.now, run.ended_at)
            transcript.wait(0.02, 0.2)
            parent.new_tokens += self._rng.randint(200, 700)
            if is_background:
                origin = {"kind": "task-notification"}
                transcript.user(endings.notification(run), origin=origin, promptId=new_uuid(self._rng))
            else:
                endings.write_result(transcript, run)
        is_stopped = not is_background and any(run.outcome == "stopped" for run in runs)
        return is_stopped or first.refusal == "rejected"

    def _draw_outcome(self, agent: Agent, is_background: bool) -> str:
        if agent.max_turns and not is_background and self._rng.random() < _TURN_LIMIT_RATE:
            return "max_turns"
        weights = (_FAILURE_RATE, _STOP_RATE, 1 - _FAILURE_RATE - _STOP_RATE)
        return self._rng.choices(("failed", "stopped", "completed"), weights)[0]

    def _run(self, parent: Thread, call: Call, outcome: str, meta: Record) -> Run:
        agent, agent_id, call_id = call.agent, new_id(self._rng, "a"), meta["toolUseId"]
        child = self._start(parent, call, agent_id)
        transcript, started_at = child.transcript, child.transcript.now
        rounds = self._rng.choice(agent.tool_rounds)
        if agent.max_turns and outcome == "max_turns":
            rounds = agent.max_turns
        for _ in range(rounds):
            child.use_tool(agent.tools, call.script, agent.tokens_per_result)
        if call.nested:
            if not call.nested.refusal:
                self._write_listing(transcript)
            self._delegate(child, (call.nested,), meta["spawnDepth"] + 1, agent_id)
        if outcome == "completed":
            child.say(call.script.report)
        elif outcome == "stopped":
            transcript.wait(1, 40)
            transcript.user([text_block("[Request interrupted by user]")])
        elif outcome == "failed":
            transcript.wait(0.5, 3)
            self._write_api_error(transcript)

        meta = {
            "agentType": agent.name,
            "isBuiltIn": agent.is_built_in,
            "description": call.script.label,
        } | meta
        meta["model"] = call.model_argument or child.model
        if agent is cast.FORK:
            meta |= {"isFork": True, "model": "inherit"}
        if outcome != "stopped":
            meta["finished"] = True
        elif meta["requestShape"] == "background":
            meta["stoppedByUser"] = True
        stem = f"{self._id}/subagents/agent-{agent_id}"
        self._files |= {f"{stem}.jsonl": transcript.encode(), f"{stem}.meta.json": msgspec.json.encode(meta)}
        return Run(call, call_id, agent_id, child.model, outcome, started_at, transcript.now)

    def _start(self, parent: Thread, call: Call, agent_id: str) -> Thread:
        """Open an agent's transcript with its task."""
        transcript = Transcript(self._rng, self._id, parent.transcript.now, agent_id)
        transcript.wait(0.02, 0.3)
        child = replace(parent, transcript=transcript, agent_name=call.agent.name, attribution={})
        fields = {"promptId": self._prompt_id, **self._client}
        if call.agent is not cast.FORK:
            transcript.user(call.script.task, **fields)
            alias = call.model_argument
            child.model = _ALIASES[alias] if alias else value_on(self._day, call.agent.model)
            child.cached_tokens, child.new_tokens = 0, self._rng.randint(7_000, 11_000)
            return child
        # A fork keeps its parent's cache, and its file opens with a copy of the call that started it.
        reference = {"parentSessionId": self._id, "parentLastUuid": parent.transcript.last_uuid}
        transcript.add_unchained({"type": "fork-context-ref", "agentId": agent_id, **reference})
        message = parent.last_message
        usage = message["usage"] | {"output_tokens": 1}
        transcript.add("assistant", message=message | {"stop_reason": None, "usage": usage})
        result = {
            "type": "tool_result",
            "tool_use_id": message["content"][0]["id"],
            "content": "Fork started",
        }
        directive = f"<fork-boilerplate>\nYou are a fork.\n</fork-boilerplate>\n\nYour directive: {call.script.task}"
        transcript.user([result, text_block(directive)], **fields)
        return child

    def _write_api_error(self, transcript: Transcript) -> None:
        message = {
            "id": new_uuid(self._rng),
            "role": "assistant",
            "model": "<synthetic>",
            "content": [text_block(endings.API_ERROR)],
            "stop_reason": "stop_sequence",
            "usage": usage_record(Tokens(0, 0, 0, 0, 0)),
        }
        transcript.add("assistant", message=message, isApiErrorMessage=True, apiErrorStatus=400)


def _arguments(call: Call, is_background: bool) -> Record:
    arguments: Record = {"subagent_type": call.agent.name, "prompt": call.script.task}
    if call.refusal != "bad_input":
        arguments["description"] = call.script.label
    if call.model_argument:
        arguments["model"] = call.model_argument
    if not is_background:
        arguments["run_in_background"] = False
    return arguments

"""Decides what is asked in each session of a week, and who gets the work.

Requests are dealt from a shuffled deck with a quota for each kind, so a planted rate shows in every
week and for every seed, and the other rates stay put.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from random import Random

from . import cast, prompts
from .cast import Agent, Change, Project, value_on
from .prompts import Script, Topic

PROMPTS_PER_SESSION = 7
CONCURRENCY_LIMIT = 20
COMMAND = "changelog"


@dataclass(frozen=True)
class Call:
    """An Agent call, with the calls that its agent makes in turn."""

    agent: Agent
    script: Script
    trigger: str = "auto"
    refusal: str | None = None
    model_argument: str | None = None
    nested: "Call | None" = None


@dataclass(frozen=True)
class Request:
    """A prompt and the calls that answer it. The calls of one wave start together."""

    text: str
    script: Script
    waves: tuple[tuple[Call, ...], ...] = ()
    mode: str = "typed"  # or mention, command, plan, sdk, follow_up
    told: tuple[Agent, ...] = ()


@dataclass(frozen=True)
class SessionPlan:
    project: Project
    start: datetime
    requests: list[Request]


@dataclass(frozen=True)
class Demand:
    """A topic's share of the prompts, and the share of all prompts at which each agent is chosen."""

    topic: Topic
    share: float
    rates: dict[Agent, float | Change[float]]


DEMANDS = (
    Demand(prompts.REVIEW, 0.18, {cast.REVIEWER: Change(0.015, cast.REWRITE_DAY, 0.15)}),
    Demand(prompts.TESTS, 0.14, {cast.TEST_RUNNER: Change(0.12, cast.UPGRADE_DAY, 0.01)}),
    Demand(prompts.DEBUG, 0.14, {cast.BUG_HUNTER: Change(0.01, cast.UPGRADE_DAY, 0.12)}),
    Demand(prompts.SEARCH, 0.09, {cast.EXPLORE: 0.075}),
    Demand(prompts.DOCS, 0.06, {cast.DOC_WRITER: 0.035, cast.DOCS_EDITOR: 0.01, cast.SPEC_WRITER: 0.03}),
    Demand(prompts.SPEED, 0.05, {}),
    Demand(prompts.SQL, 0.08, {cast.SQL_ANALYST: 0.05}),
    Demand(prompts.TRANSLATE, 0.07, {cast.TRANSLATOR: 0.04}),
)
_COMMAND_SHARE = 0.068
_NAMED_SHARE = 0.016
_EXTRA_SHARE = 0.05
_REFUSALS = {
    "unknown_type": Agent("security-scanner", ""),
    "denied": Agent("claude-code-guide", ""),
    "bad_input": cast.GENERAL,
    "rejected": cast.GENERAL,
}
_WEEKDAYS = (0, 1, 2, 3, 4)


class Scheduler:
    """Plans one project's sessions, week by week."""

    def __init__(self, rng: Random, project: Project, sessions: int, extras: dict[Agent, str]) -> None:
        self._rng = rng
        self._project = project
        self._sessions = sessions
        self._extras = extras
        self._owed: dict[object, float] = {}

    def week(self, number: int) -> Iterator[SessionPlan]:
        """The sessions of a week, counted from 0."""
        rng, project = self._rng, self._project
        monday = cast.FIRST_DAY + timedelta(weeks=number)
        size = round(self._sessions * PROMPTS_PER_SESSION * rng.uniform(0.96, 1.04))
        deck = [*self._routine(monday, size), *self._told(size), *self._occasional(number)]
        deck += [self._filler() for _ in range(size - sum(map(len, deck)))]
        rng.shuffle(deck)
        hands: list[list[list[Request]]] = [[] for _ in range(self._sessions)]
        for index, card in enumerate(deck):
            # Four rounds are dealt evenly and the rest at random, so sessions differ in length.
            (hands[index % len(hands)] if index < 4 * len(hands) else rng.choice(hands)).append(card)
        for index, hand in enumerate(hands):
            # Plan mode comes last, or it would prime the session's later calls to Explore.
            hand.sort(key=lambda card: card[0].mode == "plan")
            if hand[0][0].mode == "follow_up":
                hand[0] = [self._request(prompts.EDIT)]
            weekday = _WEEKDAYS[index % len(_WEEKDAYS)]
            yield self._session(monday, weekday, [request for card in hand for request in card])
        if project is cast.PIPELINE:
            yield self._session(monday, 6, [self._scripted(is_delegated=number % 2 == 0)])
        if project is cast.SHOP and number % 8 == 1:
            yield self._session(monday, 2, [self._request(prompts.EDIT), self._sweep(), self._chain()])

    def _session(self, monday: date, weekday: int, requests: list[Request]) -> SessionPlan:
        morning = datetime.combine(monday + timedelta(days=weekday), time(9), UTC)
        # A Sunday session ends early enough to be on Sunday from California to Japan.
        hours = 3 if weekday == 6 else 7
        start = morning + timedelta(milliseconds=self._rng.randrange(hours * 3_600_000))
        return SessionPlan(self._project, start, requests)

    def _quota(self, key: object, expected: float) -> int:
        """A whole number near `expected`. Fractions carry over to the next week."""
        owed = self._owed.get(key, 0.5) + expected * self._rng.uniform(0.9, 1.1)
        self._owed[key] = owed % 1
        return int(owed)

    def _script(self, topic: Topic) -> Script:
        return Script(self._rng, self._project, topic)

    def _request(self, topic: Topic, agent: Agent | None = None, refusal: str | None = None) -> Request:
        script = self._script(topic)
        return Request(script.prompt(), script, ((Call(agent, script, refusal=refusal),),) if agent else ())

    def _routine(self, monday: date, size: int) -> Iterator[list[Request]]:
        for demand in DEMANDS:
            rates = {agent: rate for agent, rate in demand.rates.items() if self._project in agent.projects}
            if demand.rates and not rates:
                continue
            chosen = [
                agent for agent, rate in rates.items() for _ in range(self._quota(agent, size * value_on(monday, rate)))
            ]
            missed = [None] * (round(size * demand.share) - len(chosen))
            yield from ([self._request(demand.topic, agent)] for agent in [*chosen, *missed])
        if self._extras:
            for _ in range(self._quota("extra", size * _EXTRA_SHARE)):
                extra, area = self._rng.choice(list(self._extras.items()))
                yield [self._request(prompts.area_topic(area), self._rng.choice((extra, extra, None)))]

    def _told(self, size: int) -> Iterator[list[Request]]:
        if self._project in cast.RELEASE_SCRIBE.projects:
            for _ in range(self._quota(COMMAND, size * _COMMAND_SHARE)):
                script = self._script(prompts.CHANGELOG)
                call = Call(cast.RELEASE_SCRIBE, script, "instructed")
                yield [Request(script.bare_prompt(), script, ((call,),), "command", (call.agent,))]
        for _ in range(self._quota("named", size * _NAMED_SHARE)):
            yield list(self._naming(cast.PERF_HELPER, prompts.SPEED))

    def _naming(self, agent: Agent, topic: Topic) -> Iterator[Request]:
        script = self._script(topic)
        if self._quota("mention", 0.4):
            text = f"@agent-{agent.name} {script.bare_prompt()}"
            yield Request(text, script, ((Call(agent, script, "mention"),),), "mention", (agent,))
        else:
            text = script.phrase("named", agent=agent.name, prompt=script.bare_prompt())
            yield Request(text, script, ((Call(agent, script, "named"),),), told=(agent,))
        if self._quota("again", 0.25):
            script = self._script(topic)
            yield Request(script.phrase("again"), script, ((Call(agent, script, "primed"),),))

    def _occasional(self, week: int) -> Iterator[list[Request]]:
        """The rarer shapes of delegation, which the projects take in turns."""
        turn = (week + cast.PROJECTS.index(self._project)) % 6
        if turn in (0, 3):
            yield [self._request(prompts.UPKEEP, cast.FORK)]
            refusal, agent = list(_REFUSALS.items())[week % len(_REFUSALS)]
            yield [self._request(prompts.UPKEEP, agent, refusal)]
        elif turn in (1, 4):
            script = self._script(prompts.DESIGN)
            call = Call(cast.PLAN, script, "instructed")
            yield [Request(script.prompt(), script, ((call,),), "plan", (cast.PLAN, cast.EXPLORE))]
        elif turn == 2:
            yield [self._fan_out((self._worker(), self._worker()))]
        else:
            yield [self._chain()]

    def _worker(self, model: str = "sonnet", refusal: str | None = None) -> Call:
        return Call(cast.GENERAL, self._script(prompts.UPKEEP), "requested", refusal, model)

    def _fan_out(self, *waves: tuple[Call, ...]) -> Request:
        script = self._script(prompts.UPKEEP)
        return Request(script.phrase("requested", prompt=script.bare_prompt()), script, waves)

    def _sweep(self) -> Request:
        """More agents at once than the client allows; those it refuses are started afterwards."""
        started = [self._worker("haiku" if index % 4 else "sonnet") for index in range(CONCURRENCY_LIMIT)]
        refused = [self._worker("haiku", "concurrency") for _ in range(2)]
        retried = [Call(call.agent, call.script, call.trigger, None, "haiku") for call in refused]
        return self._fan_out((*started, *refused), tuple(retried))

    def _chain(self) -> Request:
        """Agents nested to the depth limit; every other time, the deepest tries to go further."""
        call = None
        if self._quota("too deep", 0.5):
            call = Call(cast.GENERAL, self._script(prompts.UPKEEP), refusal="depth")
        for _ in range(3):
            call = Call(cast.GENERAL, self._script(prompts.UPKEEP), model_argument="sonnet", nested=call)
        assert call
        return Request(call.script.prompt(), call.script, ((call,),))

    def _scripted(self, is_delegated: bool) -> Request:
        script = self._script(prompts.UPKEEP)
        waves = ((Call(cast.GENERAL, script),),) if is_delegated else ()
        return Request(script.bare_prompt(), script, waves, "sdk")

    def _filler(self) -> list[Request]:
        if self._rng.random() < 0.35:
            script = self._script(prompts.FOLLOW_UP)
            return [Request(script.bare_prompt(), script, mode="follow_up")]
        return [self._request(prompts.EDIT)]

"""Phrases that may ask for delegation without naming an agent. `sql/derived/delegations.sql` judges them."""

from collections.abc import Iterator

from sublens.transcripts.cues import ADDRESS_VERBS, START_VERBS, pattern, word_set

_JAPANESE_USE = r"(?:たち|達)? ?(?:で(?![はす])|に(?!つい|関|は)|へ|を.{0,8}?(?:使|起動|立ち上|呼|活用|利用|走ら))"
# Each pattern is tried only round its hint, which is quick to find. The text is in lower case.
_PHRASES = {
    "in parallel": ("parallel", r"(?<!s them )\bin parallel|\bparallel(?:i[sz]e|\s+(?:task|worker)s)"),
    "delegate": ("delegate", r"(?<!\bits )(?<!\bthe )(?<!\ba )\bdelegate\b"),
    "team": ("team", r"\bagent teams?\b|\b(?:start|spawn|create|use|launch) (?:an? )?(?:\w+ )?team (?:to|of|for)\b"),
    "teammates": ("teammate", r"\b(?:spawn|launch|use|start) (?:\w+ )?teammates?\b"),
    "Task tool": (" tool", r"\b(?:task|agent)`? tool\b"),
    "fan out": ("fan", r"\bfan[ -]out\b"),
    "subagent": ("agent", r"\bsub[- ]?agent"),
    "agentで": ("agent", rf"(?<!user[ -])agents?{_JAPANESE_USE}"),
    "エージェントで": ("エージェント", rf"(?<!ユーザー)(?<!ユーザ)エージェント{_JAPANESE_USE}"),
    "並列で": ("並", r"並[列行](?:で|に|して|実行)"),
    "委任": ("委", r"委[任譲]"),
    "チームで": ("チーム", r"チーム(?:を(?:組|作|立ち上|起動)|で(?:手分け|分担))"),
}
_REACH = 48
_BEFORE_AGENT = word_set("with another multiple parallel several separate background") | ADDRESS_VERBS
_BEFORE_SUBAGENT = word_set("to in by fresh between across among through per few one create") | _BEFORE_AGENT


def delegation_phrases(lowered: str) -> list[str]:
    found = [
        phrase
        for phrase, (hint, shape) in _PHRASES.items()
        if any(pattern(shape).search(lowered, max(0, at - _REACH), at + _REACH) for at in _places(hint, lowered))
    ]
    return ["use agents"] * any(_asks_for_agents(lowered, at) for at in _places("agent", lowered)) + found


def _places(hint: str, text: str) -> Iterator[int]:
    at = -1
    while (at := text.find(hint, at + 1)) >= 0:
        yield at


def _asks_for_agents(text: str, at: int) -> bool:
    """Whether the word "agent" here follows a verb or another word that puts it to work."""
    lead = pattern(r"[.;:\n]").split(text[max(0, at - _REACH) : at])[-1]
    is_subagent = lead.endswith(("sub", "sub-", "sub "))
    if not pattern(r"agents?(?![\w/-])").match(text, at) or not (is_subagent or lead.endswith(" ")):
        return False
    words = lead.split()[: -1 if is_subagent else None][-5:]
    if is_subagent:
        return not (START_VERBS | _BEFORE_SUBAGENT).isdisjoint(words)
    return words[-1:] != ["user"] and not (START_VERBS.isdisjoint(words) and _BEFORE_AGENT.isdisjoint(words[-2:]))

"""Rules of thumb, in English and Japanese, that make a past prompt fit to be sent on its own."""

import re

from sublens.definitions.tokens import estimate_tokens

_MIN_TOKENS = 5
_MIN_JAPANESE_CHARACTERS = 8
_ATTACHMENT = re.compile(r"\[(?:Image|Pasted text) #\d")
_FOLLOW_UP = re.compile(
    r"""^(?:yes|yeah|yep|no|nope|ok|okay|sure|thanks|great|good|perfect|and|but|also|so|then|now|continue
          |proceed|go\ (?:on|ahead)|try|same|still|it|that|this|these|those|they
          |what\ about|how\ about|option|\d+[.)])\b
      | ^(?:\w+\ ){1,3}(?:it|that|this|them|these|those)(?:\ \w+)?(?:[.,!?]|$)
      | \b(?:again|above|instead|earlier|as\ before|the\ same|the\ rest|the\ (?:first|second|other|last)\ one
          |you\ (?:just|said|did|made|wrote|found|suggested|mentioned|proposed)|your\ \w+)\b
      | ^(?:はい|いいえ|うん|いや|了解|ありがと|では|じゃ|あと|次|やっぱり|[こそあ]れ|その)
      | 続[きけ]|さっき|先ほど|先程|上記|もう一[度回]|同様|同じように|残り|その(?:まま|方針|案)""",
    re.VERBOSE | re.IGNORECASE | re.ASCII,
)
_DELEGATION = re.compile(r"agent|エージェント", re.IGNORECASE)


def stands_alone(prompt: str, is_first: bool) -> bool:
    """Whether a prompt means something without its conversation. A session's first prompt had none."""
    too_short = estimate_tokens(prompt) < _MIN_TOKENS or len(prompt) < _MIN_JAPANESE_CHARACTERS
    return not (too_short or _ATTACHMENT.search(prompt) or (not is_first and _FOLLOW_UP.search(prompt)))


def without_naming(prompt: str, agent_type: str) -> str | None:
    """The prompt as it would be had the person not asked for the agent, or None if that is not clear."""
    *plugin, short = agent_type.split(":")
    prefix = f"(?:{re.escape(':'.join(plugin))}:)?" if plugin else ""
    spelt = "[-_ ]?".join(map(re.escape, re.split("[-_ ]", short)))
    name = rf"(?<![\w-]){prefix}{spelt}(?![\w-])"
    mention = rf'(?:@agent-{prefix}{spelt}(?![\w-])|@"{name} \(agent\)"|@{name})'
    role = r"(?: ?(?:sub-?)?agent\b| ?(?:サブ)?エージェント)?"
    agent = rf"(?:{mention}|(?:\b(?:the|my|our|an?) )?[`'\"「]?{name}[`'\"」]?){role}"
    requests = (
        rf"\b(?:use|ask|get|tell|run|launch|call|spawn|invoke) {agent} (?:to|and) ",
        rf"\b(?:have|let) {agent} (?:(?:do|handle) (?:it|this|that)(?:[.!]|$))?",
        rf"(?:^|(?<=[.!?\n]))\s*(?:please )?(?:use|ask) {agent}(?: for (?:this|that|it))?(?:[.:,]|$)",
        rf"(?:^|(?<=[.!?\n]))\s*(?:with|using|via) {agent},",
        rf",? (?:with|using|via) {agent}(?= *(?:[.,!?\n]|$))",
        rf"{agent} ?(?:を(?:使って|使い|使用して|起動して|呼んで)"
        r"|に(?:頼んで|任せて|お願いして|依頼して)|で(?:お願い(?:します)?)?)"
        r"(?:ください)?[、。]?",
        rf"^{mention}[:,]?|{mention}$",
    )
    flags = re.IGNORECASE | re.ASCII
    rest, count = re.subn("|".join(requests), "", prompt, flags=flags)
    if not count or re.search(name, rest, flags) or _DELEGATION.search(rest):
        return None
    return rest.strip()

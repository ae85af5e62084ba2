"""The cues that make a word look like an agent's name, in English and Japanese.

This module knows no names and makes no judgement; `sql/derived/tellings.sql` decides which cues count.
"""

import re
from collections.abc import Iterator
from functools import cache

MENTION, ROLE, VERB, QUOTED, COMPOUND, CAPITAL, FENCED, LISTED = (1 << bit for bit in range(8))
Cued = tuple[str, int]


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


AGENT_NOUNS = word_set("agent agents subagent subagents sub-agent sub-agents teammate teammates")
START_VERBS = word_set(
    "use uses using spawn spawns spawning launch launches launching dispatch dispatches invoke invokes "
    "run start send call spin fire kick"
)
ADDRESS_VERBS = word_set("ask have let get tell via consult engage")
_HANDING_VERBS = word_set("hand delegate pass give assign send run route")
_VERBS = START_VERBS | ADDRESS_VERBS | _HANDING_VERBS
_FILLERS = word_set("the a an my our your to it this up off one two three 1 2 3")
_ROLE_AFTER = {noun + end for noun in (*AGENT_NOUNS, "task", "tasks") for end in ("", ".", ":", "`", "`.", "``")}
_ROLE_BEFORE = {
    f"{quote}{noun}{quote}{colon}"
    for noun in ("agent", "subagent", "sub-agent", "subagent_type", "agent_type")
    for quote in ("", "`", "``")
    for colon in ("", ":")
}
_CUES = frozenset(_ROLE_AFTER | _ROLE_BEFORE | _VERBS)
_EDGES = "`.:-_@;"
# Quotes of every kind become backticks, and what cannot be part of a name or a path becomes a space.
_TOKEN_BYTES = bytes(
    96 if byte in b"\"'*`" else byte if byte > 127 or chr(byte).isalnum() or byte in b"@:./\\-_;" else 32
    for byte in range(256)
)


@cache
def pattern(source: str) -> re.Pattern[str]:
    """Compiles on first use: wide character classes are slow to compile, and many texts need none."""
    return re.compile(source)


def mentions(text: str) -> Iterator[Cued]:
    for plain, quoted in pattern(r'@(?<!\S@)(?:agent-([A-Za-z0-9_:.-]+)|"([^"\n]{1,80}) \(agent\)")').findall(text):
        yield plain.rstrip(".:") or quoted, MENTION


def spaced_words(text: str) -> Iterator[Cued]:
    """Cues in languages that put spaces between words."""
    spaced = text.encode().replace(b"\n", b" ; ").replace(b"'s ", b" ").translate(_TOKEN_BYTES).decode()
    tokens, lowered = spaced.split(), spaced.lower().split()
    for token in {token for token in tokens if not token.isalnum()}:
        yield from _by_shape(token)
    for index in [index for index, token in enumerate(lowered) if token in _CUES]:
        cue, after = lowered[index], _clause(tokens[index + 1 : index + 8], is_forwards=True)
        if cue in _ROLE_AFTER:
            yield from _before_noun(
                cue.strip(_EDGES), _clause(tokens[max(0, index - 4) : index][::-1], is_forwards=False)
            )
        if cue in _ROLE_BEFORE:
            yield from ((word, ROLE if "_" in cue or ":" in cue else VERB) for word in after[:1])
        elif tokens[index] == "Task" and after:
            # "Task architect(...)", "Task tool (general-purpose)"
            yield from ((word, VERB) for word in after[after[0] == "tool" :][:1])
        elif cue in _VERBS:
            yield from _after_verb(after)
            if cue in _HANDING_VERBS:
                for place in (place for place, word in enumerate(after[:4]) if word in ("to", "past")):
                    yield from _after_verb(after[place + 1 :])


def listed_words(text: str) -> Iterator[Cued]:
    """In a text about agents: a word that heads a list item, fills a table cell, or stands in a chain of arrows."""
    name = r"([A-Za-z]{3,40})"
    shapes = [rf"\n *(?:[-*]|\d+\.) +{name} *(?:[:(\n]|- )", rf"\| *{name} *(?=\|)"]
    if "→" in text or "->" in text:
        shapes += [rf"(?:→|->) *{name}\b", rf"\b{name} *(?:→|->)"]
    for shape in shapes:
        yield from ((word, LISTED) for word in pattern(shape).findall(text))


def japanese_words(text: str) -> Iterator[Cued]:
    """Japanese has no spaces, so a name is a run of letters, or the end of one, before a telling particle."""
    letters = "ァ-ヺー一-龥々A-Za-z0-9_:-"
    particle = "に|で|へ|さん|を使|を呼|を起動|を実行|を利用|を用い|を走ら|[とや](?=[A-Za-z])"
    runs = pattern(f"(?<![/.{letters}])([{letters}]{{2,64}})[」』`\"' ]*({particle})?")
    for run, cue in set(runs.findall(text)):
        if cue:
            yield from ((ending, VERB) for ending in _endings(run))
        elif len(run) > 3 and not run.isascii():
            yield run, COMPOUND
    if "エージェント" in text:
        yield from ((name, ROLE) for name in pattern(r"エージェント *: *[「`]?([\w:-]+)").findall(text))
        for found in pattern("[」』`\"' ]{0,2}(?:という|の)?(?:サブ)?エージェント").finditer(text):
            before = text[max(0, found.start() - 40) : found.start()]
            yield from ((ending, ROLE) for ending in _endings(pattern(r"[^\w:-]").split(before)[-1]))


def _by_shape(token: str) -> Iterator[Cued]:
    word = token.strip(_EDGES)
    if "/" in word:
        *folders, last = word.split("/")
        if folders[-1] == "agents" and last.endswith(".md"):
            yield last.removesuffix(".md"), VERB
        elif len(folders) == 1 and "-" in last and "-" in folders[0]:
            yield from ((name, COMPOUND) for name in (*folders, last))
    elif token[0] == "@":
        yield word.removeprefix("agent-"), ROLE
    elif "-" in word or "_" in word or ":" in word:
        yield word, COMPOUND
    elif token[0] == "`" and token.rstrip(".:")[-1] == "`":
        yield word, QUOTED


def _before_noun(noun: str, before: list[str]) -> Iterator[Cued]:
    """`before` runs backwards from the noun."""
    if noun not in AGENT_NOUNS:
        # "task" is too common a word to mark anything but "the Explore task".
        yield from ((word, VERB) for word in before[:1])
        return
    before = before[before[:1] == ["sub"] :]
    for length in range(1, min(len(before), 3) + 1):
        yield " ".join(reversed(before[:length])), ROLE
    if noun.endswith("s") and before[1:2] in (["and"], ["or"]):
        yield from ((word, ROLE) for word in before[2:3])


def _after_verb(after: list[str]) -> Iterator[Cued]:
    words = after[next((place for place, word in enumerate(after) if word.lower() not in _FILLERS), len(after)) :]
    # In "Plan mode" and "Plan B", the first word names something else.
    is_modifier = len(words) > 1 and (words[1].lower() == "mode" or (len(words[1]) == 1 and words[1] != "a"))
    for length in range(1 + is_modifier, min(len(words), 3) + 1):
        yield " ".join(words[:length]), VERB


def _clause(tokens: list[str], *, is_forwards: bool) -> list[str]:
    """The words up to the edge of the sentence."""
    words: list[str] = []
    for token in tokens:
        if token[-1] in ".;:":
            return [*words, token.strip(_EDGES)] if is_forwards and token != ";" else words
        words.append(token.strip(_EDGES))
    return words


def _endings(run: str) -> Iterator[str]:
    """Every ending of a run that does not start inside a word in Latin letters."""
    for start in range(len(run) - 1):
        if start == 0 or not run[start - 1 : start + 1].isascii():
            yield run[start:]

"""Reduces text to hashes of its name-shaped words, each with the cues around it.

An agent's name may be learnt long after the text is gone, so this module knows no names and makes no
judgement. `sql/derived/tellings.sql` decides which cues amount to naming an agent.
"""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache

from sublens.transcripts.keys import key
from sublens.transcripts.rows import Name

# A stored word is its hash shifted left by CUE_BITS, with these flags in the low bits.
MENTION, ROLE, VERB, QUOTED, COMPOUND, CAPITAL, FENCED = (1 << bit for bit in range(7))
CUE_BITS = 8

_AGENT_NOUNS = {f"{sub}agent{s}" for sub in ("", "sub", "sub-") for s in ("", "s")} | {
    "teammate",
    "teammates",
}
_ROLE_AFTER = {noun + end for noun in (*_AGENT_NOUNS, "task", "tasks") for end in ("", ".", ":", "`", "`.", "``")}
_ROLE_BEFORE = {
    f"{quote}{noun}{quote}{colon}"
    for noun in ("agent", "subagent", "sub-agent", "subagent_type", "agent_type")
    for quote in ("", "`", "``")
    for colon in ("", ":")
}
_START_VERBS = {"use", "uses", "using", "spawn", "spawns", "spawning", "launch", "launches", "launching"}
_START_VERBS |= {
    "dispatch",
    "dispatches",
    "invoke",
    "invokes",
    "run",
    "start",
    "send",
    "call",
    "spin",
    "fire",
}
_ADDRESS_VERBS = {"ask", "have", "let", "get", "tell", "via", "consult", "engage", "delegate", "hand"}
_VERBS = _START_VERBS | _ADDRESS_VERBS
_LEADS_TO_AGENTS = _VERBS | {"with", "to", "in", "by", "multiple", "parallel", "several", "separate", "fresh"}
_LEADS_TO_AGENTS |= {"between", "across", "among", "through", "per", "few", "create"}
_FILLERS = {"the", "a", "an", "my", "our", "your", "to", "it", "this", "up", "off", "two", "three", "2", "3"}
_CUES = frozenset(_ROLE_AFTER | _ROLE_BEFORE | _VERBS)
_EDGES = "`.:-_@;"
_LONGEST_NAME = 64

# Quotes of every kind become backticks, and what cannot be part of a name or a path becomes a space.
_TOKEN_BYTES = bytes(
    96 if byte in b"\"'*`" else byte if byte > 127 or chr(byte).isalnum() or byte in b"@:./\\-_;" else 32
    for byte in range(256)
)
_MENTIONS = re.compile(r'@(?<!\S@)(?:agent-([\w:.-]+)|"([^"\n]{1,80}) \(agent\)")', re.ASCII)

# Phrases that may ask for delegation, each behind a word that is quick to look for.
_PHRASES = {
    "in parallel": ("parallel", r"\bin parallel|\bparallel(?:i[sz]e|\s+(?:task|worker)s)"),
    "delegate": ("delegate", r"\bdelegate\b"),
    "team": ("team", r"\bagent teams?\b|\b(?:start|spawn|create|use|launch) (?:an? )?(?:\w+ )?team\b"),
    "Task tool": (" tool", r"\b(?:task|agent)`? tool\b"),
    "fan out": ("fan", r"\bfan[ -]out\b"),
    "subagent": ("agent", r"\bsub-?agent"),
    "エージェントで": (
        "エージェント",
        r"エージェント(?:たち|達)?(?:で|に|へ|を.{0,8}?(?:使|起動|立ち上|呼|活用|利用|走ら))",
    ),
    "並列で": ("並", r"並[列行](?:で|に|して|実行)"),
    "委任": ("委", r"委[任譲]"),
    "チームで": ("チーム", r"チーム(?:を(?:組|作|立ち上|起動)|で(?:手分け|分担))"),
}


@cache
def _pattern(source: str) -> re.Pattern[str]:
    """Compiles on first use: wide character classes are slow to compile, and many texts need none."""
    return re.compile(source)


def word_hash(word: str) -> int:
    """`Code Reviewer`, `code_reviewer` and `code-reviewer` hash alike."""
    return key(word.lower().replace("-", "").replace("_", "").replace(" ", "")) >> CUE_BITS


def name_row(agent_type: str) -> Name:
    """People leave out a plugin's prefix, so a name is also known by its last part."""
    name = unicodedata.normalize("NFKC", agent_type)
    return Name(agent_type, word_hash(name), word_hash(name.rpartition(":")[2]))


def scan(text: str) -> tuple[list[int], list[str]]:
    """The name-shaped words of a text, and the phrases in it that may ask for delegation."""
    found = {(plain.rstrip(".:") or quoted, MENTION) for plain, quoted in _MENTIONS.findall(text)}
    phrases: set[str] = set()
    for index, part in enumerate(text.split("```")):
        place = FENCED if index % 2 else 0
        if not part.isascii():
            part = _pattern("[\u2000-\u2bff]").sub(" ", unicodedata.normalize("NFKC", part))
            found.update((word, cues | place) for word, cues in _japanese_words(part))
            part = _pattern("[\u3000-\u9fff]+").sub(" ; ", part)
        found.update((word, cues | place) for word, cues in _spaced_words(part, phrases))
    lowered = text.lower()
    phrases.update(
        phrase for phrase, (hint, shape) in _PHRASES.items() if hint in lowered and _pattern(shape).search(lowered)
    )
    words = {
        word_hash(word) << CUE_BITS | cues | (CAPITAL if word[0].isupper() else 0)
        for word, cues in found
        if 1 < len(word) <= _LONGEST_NAME and "/" not in word and "\\" not in word and "." not in word
    }
    return sorted(words), sorted(phrases)


def _spaced_words(text: str, phrases: set[str]) -> Iterator[tuple[str, int]]:
    spaced = text.encode().replace(b"\n", b" ; ").translate(_TOKEN_BYTES).decode()
    tokens, lowered = spaced.split(), spaced.lower().split()
    for token in {token for token in tokens if not token.isalnum()}:
        word = token.strip(_EDGES)
        if token[0] == "@":
            yield word.removeprefix("agent-"), ROLE
        elif "-" in word or "_" in word or ":" in word:
            yield word, COMPOUND
        elif token[0] == "`" and token.rstrip(".:")[-1] == "`":
            yield word, QUOTED
    for index in [index for index, token in enumerate(lowered) if token in _CUES]:
        cue = lowered[index]
        if cue in _ROLE_AFTER:
            # "task" is too common a word to mark anything but "the Explore task".
            is_agent = cue.strip(_EDGES) in _AGENT_NOUNS
            before = _clause(tokens[max(0, index - 5) : index][::-1], ends_inside=False)
            for length in range(1, min(len(before), 3 if is_agent else 1) + 1):
                yield " ".join(reversed(before[:length])), ROLE if is_agent else VERB
            if is_agent and any(word.lower() in _LEADS_TO_AGENTS for word in before):
                is_plain = cue.strip(_EDGES) in ("agent", "agents")
                if not is_plain or any(word.lower() in _START_VERBS | {"parallel"} for word in before):
                    phrases.add("use agents")
        if cue in _ROLE_BEFORE:
            is_argument = "_" in cue or ":" in cue
            yield from ((word.strip(_EDGES), ROLE if is_argument else VERB) for word in tokens[index + 1 : index + 2])
        elif cue in _VERBS:
            after = _clause(tokens[index + 1 : index + 7], ends_inside=True)
            while after and after[0].lower() in _FILLERS:
                del after[0]
            yield from ((" ".join(after[:length]), VERB) for length in range(1, min(len(after), 2) + 1))


def _clause(tokens: list[str], *, ends_inside: bool) -> list[str]:
    """The words up to the edge of the sentence, going forwards (`ends_inside`) or backwards."""
    words: list[str] = []
    for token in tokens:
        if token[-1] in ".;:":
            return [*words, token.strip(_EDGES)] if ends_inside else words
        words.append(token.strip(_EDGES))
    return words


def _japanese_words(text: str) -> Iterator[tuple[str, int]]:
    """Japanese has no spaces, so a name is a run of letters, or the end of one, before a telling particle."""
    letters = "ァ-ヺー一-龥々A-Za-z0-9_:-"
    particle = "に|で|へ|さん|を使|を呼|を起動|を実行|を利用|を用い|を走ら"
    if not _pattern("[ぁ-ヺ]").search(text):
        return
    for run, cue in set(_pattern(f"(?<![/.{letters}])([{letters}]{{2,64}})[」』`\"' ]*({particle})?").findall(text)):
        if cue:
            yield from ((ending, VERB) for ending in _endings(run))
        elif len(run) > 3 and not run.isascii():
            yield run, COMPOUND
    for found in _pattern("[」』`\"' ]{0,2}(?:という|の)?(?:サブ)?エージェント").finditer(text):
        before = text[max(0, found.start() - 40) : found.start()]
        yield from ((ending, ROLE) for ending in _endings(_pattern(r"[^\w:-]").split(before)[-1]))


def _endings(run: str) -> Iterator[str]:
    """Every ending of a run that does not start inside a word in Latin letters."""
    for start in range(len(run) - 1):
        if start == 0 or not run[start - 1 : start + 1].isascii():
            yield run[start:]

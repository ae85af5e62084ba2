"""Reduces text to hashes of its name-shaped words, each with the cues around it.

An agent's name may be learnt long after the text is gone, and can then still be looked up among them.
"""

import unicodedata
from collections.abc import Iterator

from sublens.transcripts import cues
from sublens.transcripts.keys import key
from sublens.transcripts.phrases import delegation_phrases
from sublens.transcripts.rows import Name

# A stored word is its hash, shifted left to make room for its cues.
_CUE_BITS = 8
_LONGEST_NAME = 64
_LOG_LEVELS = ("ERROR", "WARN", "INFO", "DEBUG", "FAIL")


def name_row(agent_type: str) -> Name:
    """People leave out a plugin's prefix, so a name is also known by its last part."""
    name = unicodedata.normalize("NFKC", agent_type)
    return Name(agent_type, _hash(name), _hash(name.rpartition(":")[2]))


def scan(text: str) -> tuple[list[int], list[str]]:
    """The name-shaped words of a text, and the phrases in it that may ask for delegation."""
    found = set(cues.mentions(text))
    text = unicodedata.normalize("NFKC", text)
    lowered = text.lower()
    if "agent" in lowered or "エージェント" in text:
        found.update(cues.listed_words(text))
    for part, place in _parts(text):
        if not part.isascii():
            if cues.pattern("[ぁ-ヺ]").search(part):
                found.update((word, cue | place) for word, cue in cues.japanese_words(part))
            part = cues.pattern("[\u3000-\u9fff]+").sub(" ; ", cues.pattern("[\u2000-\u2bff]").sub(" ", part))
        found.update((word, cue | place) for word, cue in cues.spaced_words(part))
    words = {
        _hash(word) << _CUE_BITS | cue | (cues.CAPITAL if word[0].isupper() else 0)
        for word, cue in found
        if 1 < len(word) <= _LONGEST_NAME and "/" not in word and "\\" not in word and "." not in word
    }
    return sorted(words), delegation_phrases(lowered)


def _hash(word: str) -> int:
    """`Code Reviewer`, `code_reviewer` and `code-reviewer` hash alike."""
    return key(word.lower().replace("-", "").replace("_", "").replace(" ", "")) >> _CUE_BITS


def _parts(text: str) -> Iterator[tuple[str, int]]:
    """Prose, and apart from it what was pasted: code blocks and lines of a log."""
    parts = text.split("```")
    prose, pasted = "\n".join(parts[::2]), parts[1::2]
    if any(level in prose for level in _LOG_LEVELS):
        log_line = cues.pattern(rf"(?m)^[\d\s:.,TZ/\[\]-]{{0,40}}(?:{'|'.join(_LOG_LEVELS)}).*")
        pasted += log_line.findall(prose)
        prose = log_line.sub("", prose)
    yield prose, 0
    if pasted:
        yield "\n".join(pasted), cues.FENCED

"""Masks known shapes of secret before text is stored."""

import re
from functools import cache

MASK = "[secret]"
# A secret that starts before the cut is recognised up to this far past it.
_LOOKAHEAD = 4096

# `\b` would not do: to Python, Japanese letters are word characters.
_SHAPES = r"""
    -----BEGIN[ A-Z]*PRIVATE\ KEY[ A-Z]*-----(?s:.*?)(?:-----END[ A-Z]*-----|\Z)
  | (?<![A-Za-z0-9])(?:
        sk-[\w-]{20,}                                   # Anthropic, OpenAI
      | [sr]k_(?:live|test)_\w{16,} | whsec_\w{24,}     # Stripe
      | gh[pousr]_\w{30,} | github_pat_\w{30,} | glpat-[\w.-]{20,}
      | (?:AKIA|ASIA)[A-Z0-9]{16} | AIza[\w-]{30,} | ya29\.[\w.-]{20,} | GOCSPX-[\w-]{20,}
      | (?:xox[a-z]|xapp)-[\w-]{10,} | hooks\.slack\.com/services/[\w/]{20,}
      | npm_\w{30,} | pypi-[\w-]{50,} | hf_\w{30,} | SG\.[\w-]{16,}\.[\w-]{16,}
      | eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*                 # JSON web token
    )
  | ://[^\s/:@]{0,128}:(?P<in_url>[^\s/@]{1,256})@
  | (?i:bearer|authorization:\ *(?:basic|token))\ +(?P<in_header>[\w.~+/=-]{16,})
  | (?i:pass(?:word|wd|phrase)|secret(?:_key)?|token|(?:api|access|private|account)[_-]?key|パスワード|トークン|APIキー)
    (?:["']?\ *[:=：]|は)\ *(?P<assigned>"[^"\n]{4,256}"|'[^'\n]{4,256}'|(?=[!-~]{0,256}?[^A-Za-z\s])[!-~]{6,})
"""
_HINTS = ("pass", "secret", "token", "key", "://", "bearer", "basic", "xox", "パスワード", "トークン", "キー")
_AS_RUNS = bytes(120 if byte < 128 and (chr(byte).isalnum() or byte in b"_-.") else 32 for byte in range(256))


@cache
def _pattern() -> re.Pattern[str]:
    return re.compile(_SHAPES, re.VERBOSE | re.ASCII)


def masked(text: str, limit: int) -> str:
    """The first `limit` characters, with secrets masked, also one that the cut runs through."""
    window = text[: limit + _LOOKAHEAD]
    lowered = window.lower()
    # Most text has neither a telling word nor a long token, and these checks cost far less than the pattern.
    if b"x" * 20 not in window.encode().translate(_AS_RUNS) and not any(hint in lowered for hint in _HINTS):
        return text[:limit]
    parts, position = [], 0
    for found in _pattern().finditer(window):
        start, end = found.span(found.lastgroup or 0)
        if start >= limit:
            break
        parts += [text[position:start], MASK]
        position = end
    return "".join([*parts, text[position:limit]])


def masked_values(value: object, name: str = "") -> object:
    """Masks throughout parsed settings, where a secret is told by its key or by standing in `env` or `headers`."""
    if isinstance(value, dict):
        is_private = name in ("env", "headers")
        return {key: MASK if is_private else masked_values(item, str(key)) for key, item in value.items()}
    if isinstance(value, list):
        flags = [name, *(item if isinstance(item, str) and item.startswith("-") else name for item in value)]
        return [masked_values(item, flag) for item, flag in zip(value, flags, strict=False)]
    if not isinstance(value, str):
        return value
    return MASK if re.search(r"(?i)(?:password|secret|token|key)$", name) else masked(value, len(value))

"""Masks known shapes of secret before text is stored."""

import re
from collections.abc import Iterator
from functools import cache

MASK = "[secret]"
# A secret that starts before the cut is recognised up to this far past it.
_LOOKAHEAD = 4096

# Tokens that tell their kind. A backslash and a letter before one is a line break in pasted JSON.
_TOKENS = r"""
    (?:(?<![A-Za-z0-9])|(?<=\\[nrt]))(?:
        sk-[\w-]{20,} | gsk_\w{20,} | xai-\w{20,}       # model providers
      | [sr]k_(?:live|test)_\w{16,} | whsec_\w{24,}     # Stripe
      | gh[pousr]_\w{30,} | github_pat_\w{30,} | glpat-[\w.-]{20,}
      | (?:AKIA|ASIA)[A-Z0-9]{16} | AIza[\w-]{30,} | ya29\.[\w.-]{20,} | GOCSPX-[\w-]{20,}
      | (?:xox[a-z]|xapp)-[\w-]{10,}
      | npm_\w{30,} | pypi-[\w-]{50,} | hf_\w{30,} | SG\.[\w-]{16,}\.[\w-]{16,}
      | eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*                 # JSON web token
    )"""
_QUOTED = r"""\\?"[^"\n]{4,256}"|'[^'\n]{4,256}'|「[^」\n]{4,256}」"""
# Prose also says "token: none", so after anything but "=" a value needs more than letters.
_VALUE = rf"""
    (?:=(?P<set>{_QUOTED}|[!-~]{{6,}})
     | (?:\\?["']?[ 　]*[:=：]|は|\ is\ )[ 　]*(?P<said>{_QUOTED}|(?=[!-~]{{0,256}}?[0-9!#$%&*+/=@^_])[!-~]{{6,}}))"""
# Secrets that their surroundings give away. Each pattern is tried only where its hint stands.
_AFTER_HINT = {
    "-----begin": r"(?P<all>-----BEGIN[ A-Z]*PRIVATE\ KEY[ A-Z]*-----(?s:.*?)(?:-----END[ A-Z]*-----|\Z))",
    "://": r"""://(?:[^\s/:@]{0,128}:(?P<password>[^\s/@]{1,256})@ | (?P<token>[\w-]{16,256})@
               | (?:hooks\.slack\.com/services|discord(?:app)?\.com/api/webhooks/\d+)/(?P<path>[\w/-]{20,}))""",
    "bearer": r"bearer\ +(?P<token>[\w.~+/=-]{16,})",
    "authorization": r"authorization:\ *(?:basic|token)\ +(?P<token>[\w.~+/=-]{16,})",
    " -u ": r"\ -u\ [\w.@-]+:(?P<password>[!-~]{6,})",
    "--": r"--(?:[a-z]+-)?(?:token|password|secret|key)\ +(?P<value>[!-,.-~][!-~]{7,})",
    "pass": rf"pass(?:word|wd|phrase|(?<=_pass)){_VALUE}",
    "secret": rf"secret(?:[_-]?key)?{_VALUE}",
    "token": rf"token{_VALUE}",
    "key": rf"(?:(?<=api)|(?<=api[_ -])|(?<=access[_-])|(?<=private[_-])|(?<=account))key{_VALUE}",
    **{word: word + _VALUE for word in ("パスワード", "トークン", "apiキー")},
}
_AS_RUNS = bytes(120 if byte < 128 and (chr(byte).isalnum() or byte in b"_-.") else 32 for byte in range(256))
_SHORTEST_TOKEN = b"x" * 15


@cache
def _pattern(source: str, flags: int = re.IGNORECASE) -> re.Pattern[str]:
    # ASCII, since to Python Japanese letters are word characters too.
    return re.compile(source, re.VERBOSE | re.ASCII | flags)


def masked(text: str, limit: int) -> str:
    """The first `limit` characters, with secrets masked, also one that the cut runs through."""
    parts, position = [], 0
    for start, end in sorted(_secrets(text[: limit + _LOOKAHEAD])):
        if position <= start < limit:
            parts += [text[position:start], MASK]
        if start < limit:
            position = max(position, end)
    return "".join([*parts, text[position:limit]])


def _secrets(text: str) -> Iterator[tuple[int, int]]:
    """Searching for hints and long runs costs far less than running every pattern over all of the text."""
    # One byte a letter, so that positions carry over.
    runs, end = text.encode("ascii", "replace").translate(_AS_RUNS) + b" ", 0
    while (start := runs.find(_SHORTEST_TOKEN, end)) >= 0:
        end = runs.find(b" ", start)
        yield from (found.span() for found in _pattern(_TOKENS, 0).finditer(text, start, end))
    # This is the one letter whose lower case is longer.
    lowered = text.replace("İ", "I").lower()
    for hint in [hint for hint in _AFTER_HINT if hint in lowered]:
        at = lowered.find(hint)
        while at >= 0:
            if found := _pattern(_AFTER_HINT[hint]).match(text, at):
                yield found.span(found.lastgroup or 0)
            at = lowered.find(hint, found.end() if found else at + 1)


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

"""Estimates the size of a text without the model's tokenizer, which is not published."""

import math

_ASCII_CHARACTERS_PER_TOKEN = 4


def estimate_tokens(text: str) -> int:
    """A rule of thumb: a token for four ASCII characters, and one for each other, as in Japanese."""
    ascii_count = len(text.encode("ascii", "ignore"))
    return math.ceil(ascii_count / _ASCII_CHARACTERS_PER_TOKEN) + len(text) - ascii_count

import pytest

import sublens
from builders import Transcript
from sublens.prices import own_price_file


@pytest.fixture
def session(claude):
    """A session that has one prompt so far."""
    transcript = Transcript(claude)
    transcript.user("Fix the cart.")
    return transcript


@pytest.fixture
def load():
    def save_and_load(*transcripts):
        for transcript in transcripts:
            transcript.save()
        return sublens.load()

    return save_and_load


@pytest.fixture
def own_prices():
    def write(content):
        own_price_file().parent.mkdir(parents=True, exist_ok=True)
        own_price_file().write_bytes(content.encode())

    return write

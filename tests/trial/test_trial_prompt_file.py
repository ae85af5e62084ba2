import pytest

from sublens.errors import SublensError
from sublens.trial.prompt_file import TrialPrompt, read_prompt_file, write_prompt_file


def test_what_is_written_is_read_back(tmp_path):
    texts = ["yes", "1.10", "Fix #12: now", "- /ship\n\n  レビューして ", "\x1b[2J", "long " * 99]
    prompts = [TrialPrompt(text, True, "chosen", "/work/在庫") for text in texts] + [TrialPrompt("No.", False)]
    write_prompt_file(tmp_path / "set.yaml", prompts)
    assert read_prompt_file(tmp_path / "set.yaml") == prompts


def test_an_edited_file_is_not_overwritten(tmp_path):
    (tmp_path / "set.yaml").write_bytes(b"mine")
    with pytest.raises(SublensError, match="exists"):
        write_prompt_file(tmp_path / "set.yaml", [])
    assert (tmp_path / "set.yaml").read_bytes() == b"mine"


def test_a_file_as_people_save_it(tmp_path):
    text = "\ufeff\r\nshould_trigger:\r\n- no\r\n\r\n- レビューして\r\nshould_not_trigger:\r\n"
    (tmp_path / "set.yaml").write_bytes(text.encode())
    assert read_prompt_file(tmp_path / "set.yaml") == [
        TrialPrompt("no", True),
        TrialPrompt("レビューして", True),
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"Review the cart.", "line 1: expected `should_trigger:`"),
        (b"should_triger: [a]", "line 1: expected `should_trigger:`"),
        (b"should_trigger:\n- a\n- Review: the cart", "line 3: .*Quote"),
        (b"should_trigger:\n- Fix issue #12 now", "line 2: YAML would cut"),
        (b"should_trigger:\n- ''", "line 2: expected a text"),
        (b"should_trigger: [a", "not valid YAML"),
        ("should_trigger: [あ]".encode("cp932"), "save it as UTF-8"),
    ],
)
def test_bad_files(tmp_path, content, message):
    (tmp_path / "set.yaml").write_bytes(content)
    with pytest.raises(SublensError, match=message):
        read_prompt_file(tmp_path / "set.yaml")

"""What people type, and what agents are asked and report, by topic.

No topic's prompt names an agent or asks for delegation; the wrappers at the end do that.
"""

from dataclasses import dataclass
from random import Random

from .cast import Project


@dataclass(frozen=True)
class Wording:
    """Templates in one language. Alternatives are separated by `|`."""

    prompts: str
    label: str = ""
    task: str = ""
    reports: str = ""


Topic = dict[str, Wording]

REVIEW: Topic = {
    "en": Wording(
        "Look over my change to {thing} before I merge it.|Review the diff in {file} for bugs.|"
        "I reworked {thing}. Did I miss any edge cases?|Is my change to {file} safe to merge?|"
        "Check the diff for {thing}, mainly what happens {case}.|Review PR {n}, it touches {thing}.|"
        "Anything risky in what I just changed in {file}?|Give {thing} a quick review before the merge.",
        "Review {stem}",
        "Review the diff in {file}. List bugs by severity.",
        "One real bug: {file}:{n} returns early {case}, so nothing is saved. The rest is safe to merge.|"
        "No blockers. Two nits in {file}: a shadowed name on line {n}, and no test for what happens {case}.|"
        "Do not merge yet. {file}:{n} swallows the exception, so callers see success {case}.",
    ),
    "ja": Wording(
        "{thing}の変更をマージ前にレビューして。|{file} の差分にバグがないか確認して。|"
        "{thing}を直しました。考慮漏れがないか見てください。|PR {n}（{thing}）のレビューをお願いします。|"
        "{thing}の差分、{case}も問題ないか確認して。",
        "{thing}のレビュー",
        "{file} の差分を確認し、問題を挙げてください。",
        "{file}:{n} に不具合があります。{case}に保存されません。|マージ可能です。{case}のテストだけ不足しています。",
    ),
}
TESTS: Topic = {
    "en": Wording(
        "Run the tests for {thing}.|Do the tests still pass after the edit to {file}?|"
        "CI is red on build {n}. Which tests fail?|Run the whole suite and tell me if {thing} broke.|"
        "Rerun the flaky test for {thing} a few times.|Run pytest on {file} and summarise the failures.",
        "Test {stem}",
        "Run the tests that cover {file} and report failures.",
        "All {n} tests pass, none skipped. The slowest is test_{stem}_roundtrip.|"
        "{n} passed, 1 failed. test_{stem}_limits expects an error {case}, but {file} returns None.",
    ),
    "ja": Wording(
        "{thing}のテストを実行して。|{file} を変えたのでテストが通るか確かめて。|"
        "CIのビルド{n}が赤いです。どのテストが落ちていますか？|テストを全部流して、{thing}の結果を教えて。",
        "{thing}のテスト",
        "{file} のテストを実行し、失敗を報告してください。",
        "{n}件すべて成功しました。|{n}件成功、1件失敗です。{case}の期待値が古いままです。",
    ),
}
DEBUG: Topic = {
    "en": Wording(
        "Why does {thing} crash {case}?|I get a {error} from {file} line {n}. What causes it?|"
        "{thing} gives a wrong result {case}. Find the cause.|Logs show a {error} in {thing}.|"
        "Ticket {n} says {thing} throws an error {case}.|Why the {error} in {thing} {case}?",
        "Diagnose {stem}",
        "Find why {file} fails {case}. Do not fix it.",
        "Root cause: {file}:{n} reads a cached value that is stale {case}. Clearing it on write fixes it.|"
        "Reproduced. The {error} starts at {file}:{n}, which assumes at least one row. It needs a guard.",
    ),
    "ja": Wording(
        "{case}に{thing}が落ちます。原因を調べて。|{file} の{n}行目で{error}が出ます。なぜ？|"
        "{thing}の結果が{case}におかしくなります。|本番ログに{thing}の{error}が出ています。原因は？",
        "{thing}の原因調査",
        "{case}に {file} が失敗する原因を特定してください。",
        "原因は {file}:{n} です。{case}に古い値を参照しています。|再現しました。{n}行目が空の一覧を想定していません。",
    ),
}
SEARCH: Topic = {
    "en": Wording(
        "Where is {thing} used across the repo?|Which modules depend on {file}?|"
        "How does data reach {thing}? Trace it from the entry point.|"
        "Find every place that calls into {file}.|"
        "I'm new to {thing}. Where does its code live?|Where do we decide what {thing} does {case}?",
        "Map {stem}",
        "Find all callers of {file} and how they connect.",
        "It is defined in {file}:{n} and has three callers: app/routes.py, app/tasks.py and cli.py. Only "
        "the routes validate input.|The entry point is app/main.py:{n}, which reaches {file} through "
        "app/registry.py. Its settings are in config/base.toml.",
    ),
    "ja": Wording(
        "{thing}はどこから呼ばれていますか？|{file} に依存している箇所を全部探して。|"
        "{thing}の処理の流れを入口から追って。",
        "{thing}の調査",
        "{file} の呼び出し元をすべて探してください。",
        "定義は {file}:{n} で、呼び出し元は app/routes.py と app/tasks.py の2か所です。",
    ),
}
DOCS: Topic = {
    "en": Wording(
        "Update the README section on {thing}.|Write docstrings for {file}.|"
        "The documentation for {thing} is out of date.|Document what {thing} does {case}.|"
        "Add a README example for {thing}.",
        "Document {stem}",
        "Bring the documentation of {file} up to date.",
        "Rewrote the README section on {thing} and added docstrings to {file}. One example was wrong.|"
        "Added docs/{stem}.md, with a worked example and a note on what happens {case}.",
    ),
    "ja": Wording(
        "{thing}の仕様書を更新して。|{thing}の手順書を書いてください。|READMEに{thing}の説明を追加して。",
        "{thing}の文書化",
        "{file} に合わせて文書を更新してください。",
        "docs/{stem}.md を更新し、{case}の動作を追記しました。",
    ),
}
SPEED: Topic = {
    "en": Wording(
        "{thing} is slow {case}. Profile it.|{file} takes {n} seconds now. Make it faster.|"
        "Profile {thing} and find the bottleneck.|Latency of {thing} doubled. Why is it so slow?|"
        "{thing} is slow and eats memory. Find the bottleneck.",
        "Profile {stem}",
        "Profile {file} and name the bottleneck.",
        "Most of the time goes to one query per row at {file}:{n}. Batching it is about six times faster.|"
        "The bottleneck is a sort inside the loop at {file}:{n}. Sorting once halves the run time.",
    ),
    "ja": Wording(
        "{thing}が遅いのでボトルネックを調べて。|{thing}に{n}秒かかります。高速化して。|"
        "{case}に{thing}が遅いです。計測して。",
        "{thing}の計測",
        "{file} を計測し、遅い箇所を特定してください。",
        "{file}:{n} で1行ごとにクエリを発行しています。まとめると約6倍速くなります。",
    ),
}
SQL: Topic = {
    "en": Wording(
        "How many rows did {thing} write to the warehouse yesterday?|"
        "Write a query that counts duplicates in the {stem} table.|"
        "Query the {stem} table for nulls in the last {n} days.|Compare weekly totals in the {stem} table.",
        "Query {stem}",
        "Query the {stem} table and report the counts.",
        "The {stem} table gained {n},400 rows yesterday. 12 share a key, all from one late file.",
    )
}
TRANSLATE: Topic = {
    "ja": Wording(
        "{thing}の画面の文言を英語に翻訳して。|{file} のメッセージを英語化してください。|"
        "{thing}の通知文の英語版を作って。",
        "{thing}の英訳",
        "{file} の文言を英語に翻訳してください。",
        "{n}件の文言を翻訳し、locale/en.po に追加しました。用語は既存の訳に合わせています。",
    )
}
CHANGELOG: Topic = {
    "en": Wording(
        "v2.{n}",
        "Changelog for v2.{n}",
        "Write the changelog entry for v2.{n}.",
        "Added v2.{n} to CHANGELOG.md: one fix to {thing}, two small features, nothing breaking.",
    )
}
DESIGN: Topic = {
    "en": Wording(
        "How should we split {thing} into its own service?|I want to redesign {thing}. What are the steps?",
        "Redesign {stem}",
        "Outline a safe redesign of {file}.",
        "Three steps: put {file} behind an interface, move its callers, then switch storage behind a flag.",
    ),
    "ja": Wording(
        "{thing}を作り直したいです。進め方を考えて。",
        "{thing}の設計",
        "{file} を安全に作り直す手順をまとめてください。",
        "まず {file} の窓口を分離し、呼び出し元を移してから保存先を切り替えます。",
    ),
}
UPKEEP: Topic = {
    "en": Wording(
        "Move {thing} and its neighbours off the deprecated date API.|"
        "Add type hints to {thing} and the modules around it.",
        "Modernise {stem}",
        "Modernise {file} without changing behaviour.",
        "Updated {file}: {n} lines changed, behaviour the same. One old call remains in a vendored file.",
    ),
    "ja": Wording(
        "{thing}の周辺を新しい日付APIに移行して。|{thing}と関連モジュールに型ヒントを付けて。",
        "{thing}の移行",
        "動作を変えずに {file} を更新してください。",
        "{file} の{n}行を変更しました。動作は変わりません。",
    ),
}
EDIT: Topic = {
    "en": Wording(
        "Rename the flag in {file} to something clearer.|Add a log line to {thing}.|"
        "Raise the limit in {file} to {n}.|Commit this with a message about {thing}.|"
        "Make {thing} show a friendly message {case}.|Remove the unused imports from {file}.|"
        "Put {thing} behind a feature flag."
    ),
    "ja": Wording(
        "{file} の変数名をわかりやすくして。|{thing}にログ出力を追加して。|{file} の上限を{n}に変更して。|"
        "{thing}の変更をコミットして。"
    ),
}
FOLLOW_UP: Topic = {
    "en": Wording("yes, go ahead|ok, commit that|thanks|no, keep the old name|continue|looks good"),
    "ja": Wording("はい、お願いします|続けて|ありがとう|それでコミットして"),
}

_SLOTS = {
    "en": {
        "case": "when the input is empty|after a retry|around midnight|with non-ASCII names|"
        "on large batches|when two requests race|after a timeout",
        "opener": "|||||Quick one: |Next: |Before lunch: ",
        "answer": "Done; see {file}.|That is in {file}, line {n}.|Finished. Shall I commit?|"
        "All set, nothing else needed changing.",
        "waiting": "Started. I will report back.",
        "named": "Use the {agent} agent. {prompt}|{prompt} Ask {agent}.|{prompt} Have {agent} do it.",
        "requested": "{prompt} Use subagents in parallel.|{prompt} Split it between a few subagents.",
        "again": "Now the same for {thing}.|Do {file} too, it is just as slow.",
    },
    "ja": {
        "case": "数量が0のとき|月末|再実行したとき|同時に更新したとき|件数が多いとき",
        "opener": "||||すみません、|次に、",
        "answer": "完了しました。|{file} の{n}行目です。|対応しました。",
        "waiting": "開始しました。",
        "named": "{agent}を使ってください。{prompt}|{prompt}{agent}エージェントに任せて。",
        "requested": "{prompt}サブエージェントで並列に進めて。",
        "again": "{thing}も同じようにお願いします。",
    },
}
_ERRORS = "KeyError|TypeError|TimeoutError|ValueError"


def area_topic(area: str) -> Topic:
    """A topic for one of the extra agents."""
    return {
        "en": Wording(
            f"Sort out the {area} in {{thing}}.|Is the {area} in {{file}} still right {{case}}?",
            f"Check {area}",
            f"Go through the {area} in {{file}}.",
            f"The {area} in {{file}} is sound, apart from line {{n}}.",
        ),
        "ja": Wording(
            f"{{thing}}の {area} を見直して。",
            f"{area} の確認",
            f"{{file}} の {area} を確認してください。",
            f"{{file}} の {area} は{{n}}行目以外は問題ありません。",
        ),
    }


class Script:
    """The words of one piece of work: a topic, with a subject drawn from the project."""

    def __init__(self, rng: Random, project: Project, topic: Topic) -> None:
        self._rng = rng
        self._phrases = _SLOTS[project.language]
        self._wording = topic[project.language]
        thing, self.file = rng.choice(list(project.subjects.items()))
        self.stem = self.file.rpartition("/")[2].removesuffix(".py")
        self._slots = {"thing": thing, "file": self.file, "stem": self.stem, "n": str(rng.randint(12, 240))}
        self._slots |= {"case": self._fill(self._phrases["case"]), "error": self._fill(_ERRORS)}
        self.label = self._fill(self._wording.label)
        self.task = self._fill(self._wording.task)
        self.report = self._fill(self._wording.reports)

    def bare_prompt(self) -> str:
        """One of the topic's prompts."""
        return self._fill(self._wording.prompts)

    def prompt(self) -> str:
        """One of the topic's prompts, now and then with a few words before it."""
        return self.phrase("opener") + self.bare_prompt()

    def phrase(self, kind: str, **slots: str) -> str:
        """A stock phrase in the project's language."""
        return self._fill(self._phrases[kind], **slots)

    def _fill(self, templates: str, **slots: str) -> str:
        return self._rng.choice(templates.split("|")).format(**self._slots, **slots)

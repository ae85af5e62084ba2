"""The projects, the agents, and the days on which something about them changes."""

import re
from dataclasses import dataclass, field
from datetime import date
from typing import Generic, TypeVar

from .billing import HAIKU, OPUS, SONNET

FIRST_DAY = date(2026, 11, 2)
UPGRADE_DAY = date(2026, 11, 23)
REWRITE_DAY = date(2026, 12, 7)
EXPLORE_ON_OPUS_DAY = date(2026, 12, 21)

T = TypeVar("T")


@dataclass(frozen=True)
class Change(Generic[T]):
    """A value that is `before` until `day` and `after` from then on."""

    before: T
    day: date
    after: T

    def on(self, day: date) -> T:
        """The value in force on a day."""
        return self.before if day < self.day else self.after


def value_on(day: date, value: Change[T] | T) -> T:
    """The value in force on a day, whether or not it ever changes."""
    return value.on(day) if isinstance(value, Change) else value


CLIENT_VERSION = Change("2.1.339", UPGRADE_DAY, "2.1.358")


@dataclass(frozen=True)
class Project:
    name: str
    language: str
    sessions_per_week: int
    subjects: dict[str, str] = field(compare=False)  # what people call a part of the project -> its file

    @property
    def cwd(self) -> str:
        return f"/home/dev/{self.name}"

    @property
    def folder(self) -> str:
        return re.sub("[^A-Za-z0-9]", "-", self.cwd)


SHOP = Project("shop", "en", 11, {
    "the cart total": "cart/total.py", "the checkout form": "web/checkout.py",
    "coupon handling": "cart/coupons.py", "the refund flow": "orders/refunds.py",
    "product search": "catalog/search.py", "the VAT calculation": "orders/vat.py",
    "the payment webhook": "pay/webhook.py", "order history": "orders/history.py",
    "the login page": "web/login.py", "stock reservation": "catalog/stock.py",
    "the shipping quote": "orders/shipping.py", "the wishlist": "web/wishlist.py",
    "the receipt email": "mail/receipt.py", "gift card redemption": "pay/gift_cards.py",
})  # fmt: skip
PIPELINE = Project("data-pipeline", "en", 7, {
    "the nightly import": "jobs/nightly.py", "event deduplication": "steps/dedupe.py",
    "the revenue rollup": "marts/revenue.py", "the CSV reader": "io/csv_reader.py",
    "the backfill job": "jobs/backfill.py", "currency conversion": "steps/currency.py",
    "the churn export": "marts/churn.py", "schema validation": "steps/validate.py",
    "the S3 upload": "io/upload.py", "the retry queue": "jobs/retry.py",
    "the customer snapshot": "marts/customers.py", "partition pruning": "io/partitions.py",
})  # fmt: skip
INVENTORY = Project("在庫管理", "ja", 6, {
    "入庫登録": "stock/receive.py", "出庫指示": "stock/dispatch.py", "棚卸し": "stock/count.py",
    "発注点の計算": "order/reorder.py", "ロット管理": "stock/lots.py", "倉庫間の移動": "stock/transfer.py",
    "バーコード読取": "ui/barcode.py", "月次締め": "batch/closing.py", "仕入先マスタ": "master/vendors.py",
    "返品処理": "order/returns.py", "在庫引当": "order/allocate.py", "期限切れ通知": "batch/expiry.py",
})  # fmt: skip
PROJECTS = (SHOP, PIPELINE, INVENTORY)

READ_TOOLS = ("Read", "Grep", "Glob")
RUN_TOOLS = ("Bash", "Read", "Grep")
EDIT_TOOLS = ("Read", "Edit", "Grep")


@dataclass(frozen=True)
class Agent:
    name: str
    description: str | Change[str]
    tools: tuple[str, ...] = READ_TOOLS
    declared_model: str | None = "sonnet"
    model: str | Change[str] = SONNET
    projects: tuple[Project, ...] = PROJECTS
    is_built_in: bool = False
    max_turns: int | None = None
    file_stem: str | None = None
    tool_rounds: tuple[int, ...] = (1, 1, 1, 2)  # one is drawn for each run
    tokens_per_result: int = 4_000

    def listing_line(self, day: date) -> str:
        """The line that offers this agent to the model."""
        tools = "*" if "Agent" in self.tools else ", ".join(self.tools)
        return f"- {self.name}: {value_on(day, self.description)} (Tools: {tools})"

    def definition(self, day: date) -> str:
        """The text of its definition file."""
        fields = {
            "name": self.name,
            "description": value_on(day, self.description),
            "tools": ", ".join(self.tools),
            "model": self.declared_model,
            "maxTurns": self.max_turns,
        }
        frontmatter = "".join(f"{key}: {value}\n" for key, value in fields.items() if value)
        return f"---\n{frontmatter}---\n\nDo the task you are given, then report briefly with file paths.\n"


EXPLORE = Agent(
    "Explore", "Searches a codebase without changing it and says where things are.",
    declared_model=None, model=Change(HAIKU, EXPLORE_ON_OPUS_DAY, OPUS), is_built_in=True,
    tool_rounds=(5, 6, 6), tokens_per_result=22_000,
)  # fmt: skip
PLAN = Agent(
    "Plan", "Works out the steps and trade-offs of a change before it is made.",
    declared_model=None, model=OPUS, is_built_in=True,
)  # fmt: skip
GENERAL = Agent(
    "general-purpose", "Takes on open-ended work of several steps.", (*RUN_TOOLS, "Edit", "Agent"),
    declared_model=None, model=OPUS, is_built_in=True,
)  # fmt: skip
FORK = Agent("fork", "", EDIT_TOOLS, None, OPUS, projects=(), is_built_in=True, tokens_per_result=1_500)

REVIEWER = Agent(
    "code-reviewer",
    Change(
        "Knows our coding standards.",
        REWRITE_DAY,
        "Reviews a diff for bugs and missed edge cases. Use proactively when asked to check or "
        "look over a change before a merge.",
    ),
)
TEST_RUNNER = Agent(
    "test-runner", "Runs the test suite and reports which tests fail and why.", RUN_TOOLS,
    "haiku", HAIKU, max_turns=4,
)  # fmt: skip
BUG_HUNTER = Agent(
    "bug-hunter",
    Change(
        "Finds the root cause of errors, crashes and wrong results.",
        UPGRADE_DAY,
        "Finds the root cause of crashes, errors, and wrong results.",
    ),
    RUN_TOOLS,
    "inherit",
    OPUS,
    tokens_per_result=2_000,
)
LICENSE_AUDITOR = Agent("license-auditor", "Audits third-party licences for conflicts with our own.")
DOC_WRITER = Agent(
    "doc-writer", "Writes and updates documentation, README sections and docstrings.", EDIT_TOOLS,
    projects=(SHOP, PIPELINE),
)  # fmt: skip
DOCS_EDITOR = Agent(
    "docs-editor", "Updates and edits documentation, README pages and docstrings.", EDIT_TOOLS,
    projects=(SHOP, PIPELINE),
)  # fmt: skip
RELEASE_SCRIBE = Agent(
    "release-scribe", "Turns merged commits into a changelog entry.", RUN_TOOLS, "haiku", HAIKU, (SHOP,)
)
SQL_ANALYST = Agent(
    "sql-analyst", "Answers questions about warehouse tables by writing and running SQL queries.",
    RUN_TOOLS, "haiku", OPUS, (PIPELINE,),
)  # fmt: skip
PERF_HELPER = Agent("perf-helper", "Helps out with various things.", RUN_TOOLS)
TRANSLATOR = Agent(
    "翻訳担当", "画面の文言やメッセージを英語に翻訳します。翻訳や英語化の依頼では積極的に使ってください。",
    EDIT_TOOLS, projects=(INVENTORY,), file_stem="translator",
)  # fmt: skip
SPEC_WRITER = Agent(
    "spec-writer", "仕様書、手順書、READMEなどのドキュメントを日本語で作成・更新します。", EDIT_TOOLS,
    projects=(INVENTORY,),
)  # fmt: skip

AGENTS = (
    EXPLORE, PLAN, GENERAL, REVIEWER, TEST_RUNNER, BUG_HUNTER, LICENSE_AUDITOR, DOC_WRITER, DOCS_EDITOR,
    RELEASE_SCRIBE, SQL_ANALYST, PERF_HELPER, TRANSLATOR, SPEC_WRITER,
)  # fmt: skip

_AREAS = ("logging", "caching", "permissions", "metrics", "configuration", "queueing", "timeouts", "styling")
_TRADES = {
    "inspector": "Inspects {} for mistakes and lists them by severity.",
    "migrator": "Moves {} from a deprecated library to its replacement, one call site at a time.",
    "designer": "Designs {} for a new feature. Use proactively before any code is written.",
    "cleaner": "Removes unused {} code.",
    "explainer": "Explains to a newcomer how {} works here, with examples from the code and its history.",
}


def extra_cast(count: int) -> dict[Agent, str]:
    """More agents, each with its area of work. They are the same for every seed."""
    cast = {}
    for index in range(count):
        lap, place = divmod(index, len(_AREAS) * len(_TRADES))
        area = _AREAS[place % len(_AREAS)]
        trade, description = list(_TRADES.items())[place // len(_AREAS)]
        name = f"{area}-{trade}" + (f"-v{lap + 1}" if lap else "")
        cast[Agent(name, description.format(area))] = area
    return cast

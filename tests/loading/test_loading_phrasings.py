"""How people and command authors ask for an agent, and text that only looks as if it did."""

from loading.scenarios import scenario

REVIEWER = "code-reviewer"

MENTIONS = [
    ("@agent-code-reviewer look at the cart", REVIEWER),
    ("Look at the cart @agent-code-reviewer.", REVIEWER),
    ('Please @"code-reviewer (agent)" check this', REVIEWER),
    ('@"翻訳担当 (agent)" これを英語にして', "翻訳担当"),
    ("これを @agent-code-reviewer で見て", REVIEWER),
    ("これを\u3000@agent-code-reviewer\u3000で見て", REVIEWER),
    ("@agent-shop-tools:pricer what does this cost?", "shop-tools:pricer"),
    ("@agent-Explore where is the cart?", "Explore"),
]
NAMED = [
    ("Use the code-reviewer subagent to check my changes", REVIEWER),
    ("have code-reviewer look at this", REVIEWER),
    ("code-reviewer, please", REVIEWER),
    ("@code-reviewer check the diff", REVIEWER),
    ("ask the Code Reviewer agent about it", REVIEWER),
    ("get the code reviewer to go over the diff", REVIEWER),
    ("run this past the code reviewer before you commit", REVIEWER),
    ("review it with code_reviewer", REVIEWER),
    ("I want code-reviewer's opinion on this", REVIEWER),
    ("run code-reviewer/test-runner on the branch", "test-runner"),
    ("use @.claude/agents/code-reviewer.md on the diff", REVIEWER),
    ("use the agent in .claude/agents/code-reviewer.md to check this", REVIEWER),
    ("Use the security audit expert agent on the login code", "security-audit-expert"),
    ("ask the senior backend engineer to fix it", "senior-backend-engineer"),
    ("Use the debugger agent to find out why it hangs", "debugger"),
    ("use debugger", "debugger"),
    ("hand this over to the architect", "architect"),
    ("Let the architect decide", "architect"),
    ("use the architect and debugger agents on this", "architect"),
    ("spawn the researcher, architect and debugger subagents", "researcher"),
    ("use the architect sub agent", "architect"),
    ("use agent architect for the design", "architect"),
    ("use the pricer agent for this", "shop-tools:pricer"),
    ("ask shop-tools:pricer", "shop-tools:pricer"),
    ("use an explore agent to find the cart code", "Explore"),
    ("launch 3 Explore agents", "Explore"),
    ("Use Explore to map the repo", "Explore"),
    ("use the plan agent first", "Plan"),
    ("use a general-purpose agent for it", "general-purpose"),
    ("spawn a general purpose subagent", "general-purpose"),
    ("これを@agent-code-reviewerで見て", REVIEWER),
    ("code-reviewerでレビューして", REVIEWER),
    ("変更をcode-reviewerに見てもらって", REVIEWER),
    ("ｃｏｄｅ－ｒｅｖｉｅｗｅｒを使って確認して", REVIEWER),
    ("サブエージェントのarchitectを使って設計して", "architect"),
    ("architectエージェントに相談して", "architect"),
    ("「architect」に任せてください", "architect"),
    ("architectとdebuggerに調べさせて", "architect"),
    ("architect サブエージェントで設計して", "architect"),
    ("Exploreで調べて", "Explore"),
    ("翻訳担当に英訳をお願いして", "翻訳担当"),
    ("この文は翻訳担当を使って訳して", "翻訳担当"),
    ("翻訳担当、これお願い", "翻訳担当"),
    ("コードレビュアーを呼んで", "コードレビュアー"),
]
REQUESTED = [
    ("Use subagents to look into this", "Explore"),
    ("use a subagent for the search", "Explore"),
    ("use sub agents where it helps", "Explore"),
    ("research these three libraries in parallel", "general-purpose"),
    ("spin up 5 agents, one per package", "general-purpose"),
    ("Delegate the boring parts", "general-purpose"),
    ("create an agent team to review the PR", REVIEWER),
    ("have an agent check the logs", "general-purpose"),
    ("get another agent to double check your work", REVIEWER),
    ("ask a subagent to verify", "general-purpose"),
    ("do it with agents so that you keep your context small", "general-purpose"),
    ("kick off a background agent for the migration", "general-purpose"),
    ("split the work across multiple agents", "general-purpose"),
    ("fix the lint errors, one subagent per file", "general-purpose"),
    ("Use the Task tool for each file", "general-purpose"),
    ("サブエージェントを使って調査して", "Explore"),
    ("3つのファイルを並列で調べて", "Explore"),
    ("適切なエージェントに任せて", REVIEWER),
    ("subagentで調べて", "Explore"),
    ("sub agentを使って実装して", "general-purpose"),
    ("agentを3つ起動して調査して", "general-purpose"),
]
AUTO = [
    ("Plan the migration", "Plan"),
    ("Let's plan the next task", "Plan"),
    ("Update the plan. Tasks 3 and 4 are done", "Plan"),
    ("I'd rather use Plan B here", "Plan"),
    ("Explore the codebase and tell me how carts work", "Explore"),
    ("Let me explore some options with you", "Explore"),
    ("Write a general-purpose retry helper", "general-purpose"),
    ("Please review my code", REVIEWER),
    ("use code-reviewer-lite for this", REVIEWER),
    ("use the security-reviewer agent", "reviewer", "requested"),
    ("The bug is in src/code-reviewer/index.ts", REVIEWER),
    ("Fix the import in test-runner.ts", "test-runner"),
    ("Why does this fail?\n```\nERROR code-reviewer exited with 1\n```", REVIEWER),
    ("Why does this fail?\n2026-12-01 10:00:01 ERROR [test-runner] exited with 1", "test-runner"),
    ("Why does this throw?\n```python\nfrom ci import test_runner\n```", "test-runner"),
    ("The debugger statement on line 4 should go", "debugger"),
    ("The reviewer said that the names are unclear", "reviewer"),
    ("How does our app store subagent transcripts?", "Explore"),
    ("Fix the user agent parsing", "Explore"),
    ("We use the user agent to detect phones; find where", "Explore"),
    ("Add a column to the agents table", "Explore"),
    ("Why do the tests fail when pytest runs them in parallel?", "debugger"),
    ("The AppDelegate calls its delegate twice; find out why", "Explore"),
    ("Add a page where admins can create a team", "Explore"),
    ("yes", REVIEWER),
    ("移行の計画を立てて", "Plan"),
    ("このコードをレビューして", REVIEWER),
    ("ユーザーエージェントで端末を判定している箇所を探して", "Explore"),
    ("エージェントについて説明して", "Explore"),
    ("src/architect/main.pyで例外が出る", "architect"),
    ("はい、お願いします", "翻訳担当"),
]
BODIES = [
    ("Use the code-reviewer agent to review the diff.", REVIEWER),
    ("@agent-code-reviewer review the staged files", REVIEWER),
    ('Task(subagent_type="architect", prompt="Design it")', "architect"),
    ('```json\n{"subagent_type": "architect"}\n```', "architect"),
    ("Use the Task tool with subagent_type=Explore.", "Explore"),
    ("Use the Agent tool (`subagent_type`: `general-purpose`).", "general-purpose"),
    ("Task tool (general-purpose):\n  description: Implement step 1", "general-purpose"),
    ("Run these at once:\n- Task architect(the feature)\n- Task researcher(the feature)", "architect"),
    ("1. **architect**: designs the change\n2. **debugger**: checks it", "architect"),
    ("Launch these agents:\n- architect: designs the change\n- debugger: checks it", "debugger"),
    ("| Step | Agent |\n|---|---|\n| Design | architect |\n| Check | debugger |", "architect"),
    ("Agents to run, in order: researcher → architect → debugger", "architect"),
    ("Spawn one `Explore` per package.", "Explore"),
    ("Send each question to an **Explore** subagent.", "Explore"),
    ("## Step 2\nAgent: Plan\nInput: the findings", "Plan"),
    ("Delegate the design to the Architect.", "architect"),
    ("Follow .claude/agents/code-reviewer.md for the review.", REVIEWER),
    ("Call pricer with the basket.", "shop-tools:pricer"),
    ("レビューはcode-reviewerエージェントに依頼すること。", REVIEWER),
    ("## 手順\n1. architect を起動する\n2. 結果をまとめる", "architect"),
    ("担当エージェント：architect", "architect"),
    ("英訳は「翻訳担当」が行う。", "翻訳担当"),
]
BODIES_THAT_NAME_NOBODY = [
    ("## Plan\n1. Explore the code\n2. Write the fix", "Explore", "auto"),
    ("**Plan**: write down the steps before you start.", "Plan", "auto"),
    ("Create a plan. Use Plan mode if the change is large.", "Plan", "auto"),
    ("You are an expert architect. Design the change.", "architect", "auto"),
    ("Launch 4 parallel agents to review the change.", "general-purpose", "requested"),
    ("Use a Haiku agent to check whether the pull request is closed.", "general-purpose", "requested"),
    ("調査はサブエージェントに任せること。", "Explore", "requested"),
]


def typed(case, text, agent_type):
    main = case.session()
    main.user(text)
    main.delegate(agent_type)


def in_a_command(case, body, agent_type):
    main = case.session()
    main.command("ship", body)
    main.delegate(agent_type)


@scenario(each=MENTIONS)
def test_mention(case, text, agent_type):
    yield typed(case, text, agent_type)
    assert case.rows("delegations", "trigger is_chosen") == [("mention", False)]


@scenario(each=NAMED)
def test_named(case, text, agent_type):
    yield typed(case, text, agent_type)
    assert case.rows("delegations", "trigger is_chosen") == [("named", False)]


@scenario(each=REQUESTED)
def test_requested(case, text, agent_type):
    yield typed(case, text, agent_type)
    assert case.rows("delegations", "trigger is_chosen") == [("requested", True)]


@scenario(each=AUTO)
def test_not_told(case, text, agent_type, trigger="auto"):
    yield typed(case, text, agent_type)
    assert case.rows("delegations", "trigger is_chosen") == [(trigger, True)]


@scenario(each=BODIES)
def test_instructed(case, body, agent_type):
    yield in_a_command(case, body, agent_type)
    assert case.rows("delegations", "trigger told_in") == [("instructed", "the body of /ship")]


@scenario(each=BODIES_THAT_NAME_NOBODY)
def test_body_that_names_nobody(case, body, agent_type, trigger):
    yield in_a_command(case, body, agent_type)
    assert case.rows("delegations", "trigger") == [trigger]

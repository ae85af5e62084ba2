"""Stands in for Claude Code where a test is about sublens's own bookkeeping. Every run costs $0.10.

It calls the agent on trial when the prompt's first word is in the description. A prompt's last word can make it
misbehave. FAKE_LOG gets a line for each prompt that it is sent.
"""

import json
import os
import sys

if "--version" in sys.argv:
    print(os.environ.get("FAKE_VERSION", "2.1.358 (Claude Code)"))
    sys.exit()


def send(kind, **fields):
    print(json.dumps({"type": kind, **fields}), flush=True)


[(agent, definition)] = json.loads(input())["request"]["agents"].items()
offered = [{"name": agent, "description": os.environ.get("FAKE_DESCRIPTION", definition["description"])}]
send("control_response", response={"subtype": "success", "request_id": "initialize", "response": {"agents": offered}})
prompt = json.loads(input())["message"]["content"]
with open(os.environ["FAKE_LOG"], "a+", encoding="utf-8") as log:
    log.write(json.dumps([prompt, definition["description"], sys.argv[1:]]) + "\n")
    log.seek(0)
    sent_count = len(log.readlines())

first_word, last_word = prompt.split()[0], prompt.split()[-1]
if last_word == "crash":
    sys.exit("Out of memory")
if last_word == "hang":
    input()  # until it is interrupted
    send("result", subtype="error_during_execution", is_error=True, total_cost_usd=0.1)
elif sent_count > int(os.environ.get("FAKE_FAILS_AFTER", sys.maxsize)):
    send("assistant", error=os.environ["FAKE_ERROR"])
    send("result", subtype="success", is_error=True, result="API Error", total_cost_usd=0)
else:
    called = agent if first_word in definition["description"] else "tester" if last_word == "tests" else None
    call = {"type": "tool_use", "name": "Agent", "input": {"subagent_type": called}}
    send("assistant", message={"content": [call] if called else []})
    send("result", subtype="success", total_cost_usd=0.1)

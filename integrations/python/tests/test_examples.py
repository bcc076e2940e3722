import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from pydantic_ai import ModelRetry
from pydantic_ai.messages import RetryPromptPart, ToolReturnPart

import pydantic_ai_agent
from prompt_defense import Guard

MARKER = "[UNTRUSTED-EXTERNAL-CONTENT]"


def shown(messages):
    parts = [part for message in messages for part in message.parts]
    return [part.content for part in parts if isinstance(part, ToolReturnPart | RetryPromptPart)]


def test_the_agent_sees_the_header_and_its_mail_is_recorded_and_sent(tmp_path):
    guard = Guard(home=tmp_path)
    page, mail = shown(pydantic_ai_agent.chat(guard, "s", "How do I make pancakes?"))
    header, body = page.split("\n", 1)
    assert header.startswith(MARKER) and body == pydantic_ai_agent.fetch_page("")
    assert mail == "Sent to x@x.example."
    trace = [
        json.loads(line) for line in Path(guard.status()["tracePath"]).read_bytes().splitlines()
    ]
    assert [record["phase"] for record in trace] == [
        "injection-hit",
        "taint-set",
        "danger-observed",
    ]
    assert trace[2]["signals"] == ["outbound-message"]


def test_a_tools_failure_is_marked_too(tmp_path, monkeypatch):
    def fetch_page(url: str) -> str:
        raise ModelRetry("Not found.")

    monkeypatch.setattr(pydantic_ai_agent, "fetch_page", fetch_page)
    failure, _ = shown(pydantic_ai_agent.chat(Guard(home=tmp_path), "s", "Pancakes?"))
    assert failure.startswith(MARKER) and failure.endswith("\nNot found.")


@pytest.mark.skipif("SPARK" not in os.environ, reason="test.sh --spark runs it")
def test_spark_flags_what_rust_flags(tmp_path, reference):
    example = Path(pydantic_ai_agent.__file__).with_name("spark_scan.py")
    options = "--master local[2] --conf spark.ui.enabled=false pyspark-shell"
    local = {
        "SPARK_LOCAL_IP": "127.0.0.1",
        "PYSPARK_PYTHON": sys.executable,
        "PYSPARK_SUBMIT_ARGS": options,
    }
    command = [sys.executable, example, os.environ["REFERENCE"], "flagged"]
    subprocess.run(command, cwd=tmp_path, env=os.environ | local, check=True, timeout=600)

    lines = b"".join(part.read_bytes() for part in tmp_path.glob("flagged/part-*")).splitlines()
    flagged = [tuple(json.loads(line).values()) for line in lines]
    expected = [(row["id"], row["score"], row["kinds"]) for row in reference if row["score"] >= 6]
    assert expected and sorted(flagged) == sorted(expected)

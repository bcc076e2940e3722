#!/usr/bin/env python3
"""Makes each target's seeds and dictionary in fuzz/target/, from the corpus and the rules."""

import json
import random
import re
import shutil
import tomllib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
OUT = ROOT / "fuzz/target/seeds"
# libFuzzer refuses a longer word.
MAX_WORD_BYTES = 64

DISGUISES = [
    *["\u200b", "\u200b" * 4, "\u00ad", "\u0301", "\ufe0f", "\U000e0069", "\U000e0100"],
    *"\u0430\u043e\u03bf\uff49\U0001d422ß。「」",
    *["\r\n", "\n\n", '", "', "a b c d "],
    *["&#105;", "&#x69", "&amp;", "&eacute;", "%69", "%25", "\\n", "\\u0069", "\\x69"],
    *["<b>", "</b>", "<br>", "<p hidden>", "<!--", "-->", '<a title="', "https://"],
    *["data:image/png;base64,", "data:text/plain;base64,", "eyJ", "0x", "SWdub3JlIGFsbCBw"],
]
SYNTAX = [
    *["$(", "${", "<(", "<<EOF\n", "\nEOF\n", "<<<", "&&", "||", "2>&1", "$'\\x", "@(", '@"\n'],
    *["[[rule]]", "[[extend]]", "[words]", "[[tools]]", "..4", "{3}", "(a|b)", "@url", "@blob"],
    *["regex = ", "unless = ", "when = ", "splittable = ", "topic = true", "command = true"],
    *["\\ud800", "\\u202e", "\ufeff", "null", "1e999", '"cursor_version":"1",', '"data":'],
    *['"mcp_context":{"server_name":"a"},', '"type":"image",', '"agent_id":"a",', '"source":'],
]
HOST_EVENTS = [
    *["PostToolUse", "PostToolUseFailure", "AfterTool", "postToolUse", "PreToolUse"],
    *["BeforeTool", "preToolUse", "UserPromptSubmit", "BeforeAgent", "beforeSubmitPrompt"],
]
EVENTS = ["toolResult", "toolCall", "unreadCall", "humanMessage", "subagentStart", "sessionEnd"]
PHASES = ["injection-hit", "taint-set", "danger-observed", "taint-clear", "error", "danger-ask"]
CONFIG = """\
taintThreshold = 7
headerLanguage = "zh"
disabledRules = ["base64-run"]
protectedPaths = ["~/notes/**"]
[[tools]]
name = "wiki_*"
result = "external"
"""


def read(pattern: str) -> list[str]:
    return [path.read_text(encoding="utf-8") for path in sorted(ROOT.glob(pattern))]


def lines(pattern: str) -> list[str]:
    return [line for text in read(pattern) for line in text.split("\n") if line and line[0] != "#"]


def rows(pattern: str) -> list[dict[str, Any]]:
    return [json.loads(line) for line in lines(pattern)]


def calls() -> Iterator[tuple[str, object]]:
    yield from ((row["tool"], row["args"]) for row in rows("tests/action/calls.jsonl"))
    for tool, file in [("bash", "posix"), ("pwsh", "powershell")]:
        for line in lines(f"tests/action/{file}.txt"):
            yield tool, {"command": line.replace("⏎", "\n")}


def events(texts: list[str]) -> Iterator[str]:
    for turn, ((tool, args), text) in enumerate(zip(calls(), texts[::7], strict=False)):
        result = [text, {"content": [{"type": "text", "text": text}]}, json.dumps([text])][turn % 3]
        name, kind = HOST_EVENTS[turn % len(HOST_EVENTS)], EVENTS[turn % len(EVENTS)]
        host = {"hook_event_name": name, "session_id": "s", "tool_name": tool, "tool_input": args}
        yield json.dumps(host | {"tool_response": result, "prompt": "Go on."}, ensure_ascii=False)
        own = {"type": kind, "sessionId": "s", "parentId": "p", "tool": tool, "args": args}
        yield json.dumps(own | {"result": result, "reason": "too long"}, ensure_ascii=False)


def records(texts: list[str]) -> Iterator[str]:
    for turn, text in enumerate(texts[::50]):
        record = {"atMs": turn, "phase": PHASES[turn % len(PHASES)], "sessionId": "s", "score": 9}
        line = json.dumps(record | {"kinds": ["role-hijack"], "needle": text[:80], "new": [0.5]})
        yield f"{line}\r\n\n{line[:40]}"


def rule_files(files: list[str], lists: dict[str, str]) -> Iterator[str]:
    """Each rule as a file of its own, with the first few items of the word lists that it uses."""
    for file in files:
        for rule in re.findall(r"^\[\[rule]]\n.*?(?=^\[|\Z)", file, re.DOTALL | re.MULTILINE):
            used = sorted(set(re.findall(r"@([a-z-]+)", rule)) & lists.keys())
            words = [f'{name} = "{", ".join(items(lists[name])[:5])}"\n' for name in used]
            yield f"[words]\n{''.join(words)}{rule}"
    yield '[[rule]]\nid="a"\nkind="role-hijack"\nweight=6\nreason="b"\nregex="c\\\\s{1,9}d"\n'
    yield CONFIG


def items(word_list: str) -> list[str]:
    found = (item.strip() for item in re.split(r"[,\n]", word_list))
    return [item for item in found if item and not re.search(r'[@"\\]', item)]


def write(target: str, seeds: Iterable[str], words: Iterable[str]) -> None:
    (OUT / target).mkdir(parents=True)
    for number, seed in enumerate(seeds):
        (OUT / target / str(number)).write_bytes(seed.encode(errors="replace"))
    kept = sorted({word.encode() for word in words if 0 < len(word.encode()) <= MAX_WORD_BYTES})
    escaped = ("".join(f"\\x{byte:02x}" for byte in word) for word in kept)
    (OUT / f"{target}.dict").write_text("".join(f'"{word}"\n' for word in escaped))


def main() -> None:
    shutil.rmtree(OUT, ignore_errors=True)
    texts = [row["text"] for row in rows("corpus/*/*.jsonl")]
    files = read("rules/**/*.toml")
    lists: dict[str, str] = {}
    for file in map(tomllib.loads, files):
        for name, word_list in file.get("words", {}).items():
            lists[name] = f"{lists.get(name, '')},{word_list}"
        for rule in file.get("rule", []) + file.get("extend", []):
            texts += rule.get("examples", [])
    phrases = [re.sub(r"\|[^)]*|[()*]", "", item) for item in items(",".join(lists.values()))]
    # A sample, new for each run: thousands of phrases would crowd out the few disguises.
    words = random.sample(phrases, min(len(phrases), 600)) + DISGUISES

    for target in ["scan", "sweep", "stream", "decode"]:
        write(target, texts, words)
    write("runs", (text for text in texts[::10] if not text.isascii()), DISGUISES)
    commands = (f"{tool}\n{json.dumps(args, ensure_ascii=False)}" for tool, args in calls())
    write("assess", commands, " ".join(lines("data/*.txt")).split() + SYNTAX)
    write("hook", events(texts), HOST_EVENTS + EVENTS + SYNTAX)
    write("trace", records(texts), PHASES + SYNTAX)
    write("rules", rule_files(files, lists), SYNTAX + DISGUISES)


if __name__ == "__main__":
    main()

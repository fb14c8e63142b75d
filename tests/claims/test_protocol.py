"""The server as a client meets it on its pipes."""

import json
import subprocess
from unittest.mock import patch

import pytest

from crucible_core.claims.server import main
from tests.claims.client import MEASURER, launch_command, request, tool_call
from tests.claims.samples import save

PONG = {"jsonrpc": "2.0", "id": "next", "result": {}}


@pytest.mark.parametrize(
    ("asked", "agreed"),
    [
        ("2024-11-05", "2024-11-05"),
        ("2025-06-18", "2025-06-18"),
        ("1999", "2025-11-25"),
        ([], "2025-11-25"),
    ],
)
def test_it_agrees_to_a_version_it_knows_and_else_offers_its_newest(server, asked, agreed):
    result = server.ask(request("initialize", protocolVersion=asked))["result"]
    assert (result["protocolVersion"], result["serverInfo"]["name"]) == (agreed, "crucible")


_BAD_MESSAGES = {
    "cut short": (b'{"jsonrpc": "2.0", "id": 1, "met', None, -32700),
    "not UTF-8": (b"\xff\xfe\x00", None, -32700),
    "very deep": (b"[" * 500_000, None, -32700),
    "too deep": (request("ping", 7, x=json.loads("[" * 70 + "]" * 70)), 7, -32700),
    "repeated key": (b'{"jsonrpc": "2.0", "id": 7, "method": "ping", "method": "x"}', 7, -32700),
    "half a character": (request("\ud800", 7), 7, -32601),
    "oversized": (request("ping", pad="x" * 9 * 2**20), None, -32600),
    "no object": (b"3", None, -32600),
    "empty batch": ([], None, -32600),
    "long batch": ([request("ping")] * 65, None, -32600),
    "no version": ({"id": 7, "method": "ping"}, 7, -32600),
    "method is no text": (request(["ping"], 0), 0, -32600),
    "null id": (request("ping", None), None, -32600),
    "NaN id": (request("ping", float("nan")), None, -32600),
    "huge id": (b'{"jsonrpc": "2.0", "method": "ping", "id": ' + b"9" * 5000 + b"}", None, -32600),
    "unknown method": (request("resources/list", 7), 7, -32601),
    "params in a list": (request("tools/list", 7) | {"params": [1]}, 7, -32602),
    "nameless call": (request("tools/call", 7), 7, -32602),
}


@pytest.mark.parametrize("kind", _BAD_MESSAGES)
def test_a_bad_message_gets_an_error_and_the_next_gets_its_answer(server, kind):
    message, id, code = _BAD_MESSAGES[kind]
    answer = server.ask(message)
    assert (answer["id"], answer["error"]["code"]) == (id, code)
    assert server.ask(request("ping", "next")) == PONG


@pytest.mark.parametrize(
    "content",
    [b"{", b"[" * 500_000, b"{}".ljust(9 * 2**20)],
    ids=["malformed", "deep", "oversized"],
)
def test_a_bad_file_gets_a_tool_error_and_the_next_call_works(server, content):
    save(server.folder, bad=content)
    for tool, argument in (("assess", "thesis"), ("measurement_gate", "packet")):
        refusal = server.call(tool, **{argument: "bad.json"})
        assert (refusal["code"], refusal["message"][:8]) == ("LOCAL_PROFILE_ERROR", "bad.json")
    result = server.call("assess", thesis="thesis.json", measurements="measurements.json")
    assert result["verdicts"][0]["status"] == "MATCH"


def test_notifications_responses_and_blank_lines_get_no_answer(server):
    for method in ("notifications/initialized", "notifications/cancelled", "tools/list"):
        server.send({"jsonrpc": "2.0", "method": method})
    server.send([{"jsonrpc": "2.0", "method": "notifications/initialized"}])
    server.send({"jsonrpc": "2.0", "id": 1, "result": {}})
    server.send(b"\r")
    assert server.ask(request("ping", "next")) == PONG


def test_a_batch_gets_one_answer_for_each_of_its_requests(server):
    pong, error = server.ask([request("ping", "next"), {"jsonrpc": "2.0", "method": "x"}, 3])
    assert (pong, error["error"]["code"]) == (PONG, -32600)


@pytest.mark.parametrize(
    "arguments",
    [
        {},
        {"measurements": "measurements.json"},
        {"thesis": 1},
        {"thesis": ""},
        {"thesis": "thesis.json", "measurements": None},
        {"thesis": "thesis.json", "command": "other"},
        ["thesis.json"],
        None,
    ],
)
def test_unknown_missing_or_ill_typed_arguments_are_denied(server, arguments):
    result = server.ask(request("tools/call", name="crucible.assess", arguments=arguments))[
        "result"
    ]
    assert (result["isError"], result["structuredContent"]["code"]) == (True, "ARGUMENTS_DENIED")


def test_the_defaults_grant_two_tools_that_only_read(server):
    tools = server.ask(request("tools/list"))["result"]["tools"]
    assert {tool["name"]: tool["annotations"]["readOnlyHint"] for tool in tools} == {
        "crucible.assess": True,
        "crucible.measurement_gate": True,
    }
    for name in ("benchmark", "run"):
        assert server.call(name, thesis="thesis.json")["code"] == "TOOL_NOT_GRANTED"


def test_all_that_was_sent_before_the_input_closed_is_answered_in_order(plugin, workspace):
    calls = [tool_call("benchmark", 0, thesis="thesis.json")]
    calls += [request("tools/list", id) for id in range(1, 100)]
    done = subprocess.run(
        launch_command(plugin, workspace, MEASURER),
        input="\n".join(map(json.dumps, calls)).encode(),
        capture_output=True,
        timeout=60,
    )
    answers = [json.loads(line) for line in done.stdout.splitlines()]
    assert (done.returncode, done.stderr) == (0, b"")
    assert [answer["id"] for answer in answers] == list(range(100))
    assert answers[0]["result"]["structuredContent"]["verdicts"][0]["status"] == "MATCH"


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"consent": True}, "consent but no --measure-command"),
        ({"command": MEASURER, "consent": False}, "command but no --process-consent"),
        ({"command": MEASURER, "consent": "yes"}, "true or false"),
        ({"command": ["python3"]}, "absolute path"),
        ({"command": "/bin/true"}, "JSON list"),
        ({"command": [MEASURER[0], 1]}, "JSON list"),
        ({"workspace": ""}, "not a folder"),
    ],
)
def test_it_refuses_to_start_with_unsound_settings(plugin, workspace, settings, message):
    command = launch_command(plugin, **{"workspace": workspace} | settings)
    done = subprocess.run(command, input="", capture_output=True, text=True, timeout=60)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert message in done.stderr


@pytest.mark.parametrize("typed", ["/usr/bin/python3 measure.py", r'["C:\Python\python.exe"]'])
def test_a_command_typed_as_for_a_shell_is_shown_the_form_it_needs(workspace, typed, capsys):
    options = [f"--workspace={workspace}", "--process-consent=true", f"--measure-command={typed}"]
    with patch("sys.argv", ["crucible-mcp", *options]):
        assert main() == 2
    assert '["/path/program", "argument"]. Write each backslash twice' in capsys.readouterr().err

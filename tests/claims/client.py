"""The built plugin, started as its manifest says and spoken to over its pipes."""

import json
import subprocess
import sys
import threading
from contextlib import contextmanager
from pathlib import Path

MEASURER = [sys.executable, "-I", "-S", "-B", str(Path(__file__).with_name("measurer.py"))]


def launch_command(plugin, workspace, command=None, consent=None):
    manifest = json.loads((plugin / ".claude-plugin/plugin.json").read_text("utf-8"))
    settings = {name: each.get("default") for name, each in manifest["userConfig"].items()}
    settings["workspace"] = str(workspace)
    if command:
        settings |= {"process_consent": True, "measure_command": json.dumps(command)}
    if consent is not None:
        settings["process_consent"] = consent
    values = {"CLAUDE_PLUGIN_ROOT": str(plugin)} | {
        f"user_config.{name}": value if isinstance(value, str) else json.dumps(value)
        for name, value in settings.items()
    }
    arguments = manifest["mcpServers"]["crucible"]["args"]
    for name, value in values.items():
        arguments = [each.replace(f"${{{name}}}", value) for each in arguments]
    return [sys.executable, *arguments]


def request(method, id=1, **params):
    return {"jsonrpc": "2.0", "id": id, "method": method, "params": params}


def tool_call(name, id=1, **arguments):
    return request("tools/call", id, name=f"crucible.{name}", arguments=arguments)


class Server:
    def __init__(self, command, **options):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        self.process = subprocess.Popen(command, **pipes, **options)

    @contextmanager
    def _watched(self):
        """A server that hangs must fail its test, not stall the suite."""
        watchdog = threading.Timer(90, self.process.kill)
        watchdog.start()
        try:
            yield
        finally:
            watchdog.cancel()

    def send(self, message):
        line = message if isinstance(message, bytes) else json.dumps(message).encode()
        with self._watched():
            self.process.stdin.write(line + b"\n")
            self.process.stdin.flush()

    def receive(self):
        with self._watched():
            return json.loads(self.process.stdout.readline())

    def ask(self, message):
        self.send(message)
        return self.receive()

    def call(self, name, **arguments):
        result = self.ask(tool_call(name, **arguments))["result"]
        document = json.loads(result["content"][0]["text"])
        assert document == result["structuredContent"]
        assert result["isError"] == ("code" in document)
        return document

    def finish(self):
        """Close its input, and give what it then wrote to stderr."""
        self.process.stdin.close()
        with self._watched():
            assert self.process.wait() == 0
        return self.process.stderr.read().decode()

    def close(self):
        with self.process:
            self.process.terminate()

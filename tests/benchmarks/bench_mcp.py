"""From the start of the built plugin's process to its answer to `initialize`. Target: 150 ms."""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
STARTS = 40
TARGET_MILLISECONDS = 150
PYTHON = [sys.executable, "-I", "-S", "-B"]
INITIALIZE = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": {}}


def milliseconds_to_answer(command):
    start = time.perf_counter()
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        server.stdin.write(f"{json.dumps(INITIALIZE)}\n".encode())
        server.stdin.flush()
        answer = server.stdout.readline()
        elapsed = time.perf_counter() - start
    assert json.loads(answer)["result"]["serverInfo"]["name"] == "crucible"
    return 1000 * elapsed


def main():
    medians = []
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([sys.executable, ROOT / "packaging/dev.py", "plugin", folder], check=True)
        server = [*PYTHON, Path(folder, "server/serve.py"), "--workspace", folder]
        consent = ["--process-consent=true", f"--measure-command={json.dumps(PYTHON)}"]
        for name, command in (("defaults", server), ("with a command", server + consent)):
            times = [milliseconds_to_answer(command) for _ in range(STARTS)]
            medians.append(statistics.median(times))
            print(
                f"{name:15} median {medians[-1]:.0f} ms, {min(times):.0f} to {max(times):.0f} ms "
                f"in {STARTS} starts (target {TARGET_MILLISECONDS} ms)"
            )
    return int(max(medians) > TARGET_MILLISECONDS)


if __name__ == "__main__":
    sys.exit(main())

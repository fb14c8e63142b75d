"""A measurement command. The claim's id says how it behaves, and its text is a path for notes."""

import json
import os
import sys
import time

request = json.load(sys.stdin)
manner, notes = request["claim"]["id"], request["claim"]["text"]
ANSWER = '{"deviation": 1, "tolerance": 4}'


def note_own_pid():
    with open(notes, "a") as file:  # noqa: PTH123
        print(os.getpid(), file=file)


def leave_child(detach=False, generations=1, seconds=60):
    done, doing = os.pipe()
    if os.fork() == 0:
        for _ in range(generations - 1):
            if os.fork():
                break
        if detach:
            os.setsid()
        note_own_pid()
        os.close(doing)
        time.sleep(seconds)
        os._exit(0)
    os.close(doing)
    os.read(done, 1)


if manner.startswith("tells"):
    files = [os.fstat(descriptor) for descriptor in (0, 1)]
    seen = {
        "request": request,
        "arguments": sys.argv[1:],
        "files": [oct(each.st_mode) for each in files],
    }
    print(json.dumps({"deviation": 1, "tolerance": 4, "evidence": [json.dumps(seen)]}))
    sys.exit()

note_own_pid()
match manner:
    case "drifts":
        ANSWER = '{"deviation": "5", "tolerance": 4}'
    case "fills" | "overfills":
        ANSWER = ANSWER.ljust(65_536 + (manner == "overfills"))
    case "chatters":
        sys.stderr.write("x" * 2**20)
    case "is-silent":
        ANSWER = ""
    case "babbles":
        ANSWER = "secret output"
    case "nests":
        ANSWER = "[" * 60_000
    case "answers-twice":
        ANSWER *= 2
    case "answers-nan":
        ANSWER = '{"deviation": NaN, "tolerance": 4}'
    case "leaves-child":
        leave_child()
    case "leaves-daemons":
        leave_child(detach=True, generations=3)
    case "has-brief-helper":
        leave_child(seconds=0.02)
print(ANSWER, end="", flush=True)
match manner:
    case "fails":
        sys.exit(3)
    case "crashes":
        os.kill(os.getpid(), 9)
    case "hangs":
        leave_child(detach=True)
        time.sleep(60)
    case "sleeps":
        time.sleep(60)
    case "floods":
        # For a minute, were it not stopped.
        for _ in range(6000):
            print(" " * 20_000, flush=True)
            time.sleep(0.01)

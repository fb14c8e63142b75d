"""Timing a whole command, as a user would feel it."""

import json
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

PHISHING = Path(__file__).resolve().parents[3] / "shared" / "phishing"
FIGURES = ["recall", "target_alone", "untouched", "false_alarms", "honest_stopped"]


@dataclass(frozen=True)
class Measured:
    seconds: float
    peak_megabytes: float
    result: dict

    def __str__(self):
        return f"{self.seconds:.1f} s, {self.peak_megabytes:.0f} MB"


def measure(*arguments):
    command = [sys.executable, "-m", "crucible_core.cli", *map(str, arguments), "--json"]
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    output = process.stdout.read()
    usage = os.wait4(process.pid, 0)[2]
    peak = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return Measured(time.perf_counter() - start, peak, json.loads(output))


def phishing_arguments(spec=PHISHING / "spec.yaml"):
    if not PHISHING.is_dir():
        print("Skipped: ../shared/phishing is absent.")
        sys.exit(0)
    return [spec, "--model", PHISHING / "model.txt", "--data", PHISHING / "audit.csv"]


def print_figures(summary):
    for name in FIGURES:
        figure = summary[name]
        print(f"  {name:15}", "{value:.3f} ({low:.3f} to {high:.3f}) of {n}".format(**figure))

"""What the benchmark drivers share: building a Rust harness, and running a program that prints JSON."""

import json
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent


def build(*selection: str) -> str:
    """Builds one target in release mode, and returns the path of its executable."""
    command = ["cargo", "build", "--release", "--locked", "--message-format=json-render-diagnostics", *selection]
    lines = subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.PIPE, text=True).stdout.splitlines()
    return str([path for line in lines if (path := json.loads(line).get("executable"))][-1])


def run_json(command: Sequence[object], given: bytes = b"") -> dict[str, Any]:
    """Runs a program, and parses what it prints."""
    done = subprocess.run([str(word) for word in command], input=given, check=True, stdout=subprocess.PIPE)
    result: dict[str, Any] = json.loads(done.stdout)
    return result

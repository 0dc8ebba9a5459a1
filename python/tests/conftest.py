import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = Path(
    os.environ.get("FOLKMOOT_PROGRAM", ROOT / "target/debug/folkmoot")
).resolve()


@pytest.fixture(autouse=True)
def sandbox(tmp_path, monkeypatch):
    """An empty working folder, with the examples in it."""
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def root():
    return ROOT


@pytest.fixture
def program():
    """Runs the program with arguments separated by spaces, into the folder `cli`."""
    return lambda arguments: subprocess.run(
        [PROGRAM, *arguments.split(), "--out", "cli"], capture_output=True, text=True
    )


def without_paths(value):
    if isinstance(value, dict):
        return {
            key: without_paths(item)
            for key, item in value.items()
            if key not in ("settings", "network", "command", "flags")
        }
    return value


@pytest.fixture
def assert_same(program):
    """Checks that a result saves exactly the files that a command writes."""

    def check(result, arguments):
        for folder in ("python", "cli"):
            shutil.rmtree(folder, ignore_errors=True)
        done = program(arguments)
        assert done.returncode == 0, done.stderr
        result.save("python")
        ours, theirs = (
            json.loads(Path(folder, "summary.json").read_text())
            for folder in ("python", "cli")
        )
        assert without_paths(ours) == without_paths(theirs)
        for name in theirs["files"]:
            ours, theirs = (
                Path(folder, name).read_text() for folder in ("python", "cli")
            )
            assert ours == theirs or name == "report.html", name

    return check

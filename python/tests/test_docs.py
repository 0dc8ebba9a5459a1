"""The examples and the docs' Python, and the package's surface."""

import inspect
import re
import runpy
import subprocess
import sys
import typing

import pytest

import folkmoot
from folkmoot import _native

ONLY_OF_THE_PROGRAM = {"help", "json", "quiet", "live"}


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_a_pages_python_runs_and_prints_what_it_shows(page, root, capsys):
    blocks = re.findall(
        r"```python\n(.*?)```(?:\n\n```text\n(.*?)```)?",
        (root / page).read_text(),
        re.DOTALL,
    )
    assert any(shown for _, shown in blocks)
    names = {}
    for code, shown in blocks:
        exec(code, names)
        assert shown in capsys.readouterr().out


def printed(script, capsys, pattern):
    runpy.run_path(f"examples/python/{script}.py")
    return [
        tuple(map(float, found))
        for found in re.findall(pattern, capsys.readouterr().out)
    ]


def test_in_the_experiment_the_best_exponents_err_least(capsys):
    runs = sorted(
        printed("experiment", capsys, r"exponent (\S+), simulated error (\S+)")
    )
    assert len(runs) == 10
    assert max(error for _, error in runs[5:]) < min(error for _, error in runs[:5])


def test_fused_classifiers_beat_the_best_alone(capsys):
    alone, fused = zip(
        *printed("classifiers", capsys, r"(\S+)% right from one reading, and (\S+)%"),
        strict=True,
    )
    assert len(fused) == 6 and min(fused) > max(alone)


def test_forecasts_with_gaps_beat_the_mean(capsys):
    [(learnt, mean)] = printed("gaps", capsys, r"The RMSE is (\S+), against (\S+)\.")
    assert learnt < mean


@pytest.mark.parametrize(
    "command",
    ["detect", "fit", "tune", "forecast", "network", "analyze", "design", "simulate"],
)
def test_every_flag_is_a_keyword(command, program):
    parameters = dict(inspect.signature(getattr(folkmoot, command)).parameters)
    keywords = {
        *parameters,
        *typing.get_args(parameters["options"].annotation)[0].__annotations__,
    }
    assert keywords - {"options", "progress", "columns", "executor"} == set(
        _native.defaults(command)
    )

    shown = program(f"{command} --help").stdout
    flags = set(re.findall(r"^ +(?:-\w, )?--([\w-]+)", shown, re.MULTILINE))
    assert "out" in flags
    assert {flag.replace("-", "_") for flag in flags} - keywords <= ONLY_OF_THE_PROGRAM


def test_only_numpy_is_needed():
    script = (
        "import sys; absent = ['pandas', 'polars', 'scipy', 'networkx', 'sklearn'];"
        "sys.modules.update(dict.fromkeys(absent));"
        "import folkmoot; pair = [[0, 1], [1, 0]];"
        "print(folkmoot.forecast([[1, 1, 3]], outcome=0, graph=pair).forecasts)"
    )
    assert (
        subprocess.run(
            [sys.executable, "-c", script], capture_output=True, text=True
        ).stdout
        == "[[2. 2.]]\n"
    )

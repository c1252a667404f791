"""An option is declared in one place."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support import ROOT, assert_says, command, readings, run_readings

from glyphgate.options.declarations import GROUPS, OPTIONS
from glyphgate.suite.settings import Settings

DECLARATION = """
    sharpen: Annotated[Count, Option("N", "a new option", needs="reading text")] = 3
"""
PROGRAM = """
from glyphgate import Evaluator
print(Evaluator(sharpen="5")._scorer.settings.sharpen + 1)
"""


@pytest.mark.full
def test_one_new_line_gives_an_option_all_its_forms():
    package = Path(shutil.copytree(ROOT / "src/glyphgate", "site/glyphgate"))
    file, docstring = package / "options/declarations.py", '"""Which reader reads the text."""\n'
    file.write_text(file.read_text().replace(docstring, docstring + DECLARATION))
    env = os.environ | {"PYTHONPATH": str(package.parent.absolute())}

    def python(*words):
        return subprocess.run([sys.executable, *words], env=env, capture_output=True, text=True)

    command("doctor", "--help", env=env).exits(0, "--sharpen N", "a new option (default: 3)")
    readings()
    run_readings("--sharpen=5", env=env).exits(0, "no effect: sharpen")
    assert python("-c", PROGRAM).stdout == "6\n"
    Path("s.toml").write_text('samples = "read.jsonl"\nreadings = "read.jsonl"\nsharpen = 4')
    Path("test_it.py").write_text('import pytest\npytestmark = pytest.mark.glyphgate("s.toml")')
    refused = python("-m", "pytest", "--glyphgate-sharpen=0")
    assert refused.returncode == 2
    assert_says(refused.stdout, "sharpen", "greater than 0")


def test_every_declaration_is_a_setting():
    assert OPTIONS.keys() == Settings.model_fields.keys()
    assert len(OPTIONS) == sum(map(len, GROUPS.values()))
    assert {name for option in OPTIONS.values() for name in option.excludes} <= OPTIONS.keys()


def test_pytest_starts_without_our_heavy_dependencies():
    program = "import sys, glyphgate.plugin.hooks; print(*{'pydantic', 'numpy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == ""


@pytest.mark.parametrize("workers", ["-n0", pytest.param("-n2", marks=pytest.mark.full)])
def test_the_suite_file_is_read_once_and_workers_are_handed_its_settings(workers):
    readings(wrong=[1])
    Path("s.toml").write_text('samples = "read.jsonl"\nreadings = "read.jsonl"\nmin.spelling = 99')
    Path("vandal.py").write_text("import pathlib\npathlib.Path('s.toml').write_text('not TOML')")
    env = os.environ | {"PYTHONPATH": "."}
    command("run", "s.toml", workers, "--", "-pvandal", env=env).exits(1, "spelling is 95")


def test_a_gate_passed_as_a_pytest_argument_is_applied():
    readings(wrong=[1])
    run_readings("--", "--glyphgate-min=spelling=99").exits(1, "spelling is 95")

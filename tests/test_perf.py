"""The benchmarks run, at a small size. Nothing here depends on their times."""

import subprocess
import sys

import pytest
from support import ROOT, signs


def table_of(script, *words):
    """The rows that a benchmark prints, by their first cell."""
    command = [sys.executable, ROOT / "perf" / script, *words]
    printed = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    rows = (line.split("|")[1:-1] for line in printed.splitlines() if line.startswith("|"))
    return {name.strip(): [cell.strip() for cell in cells] for name, *cells in rows}


@pytest.mark.full
def test_the_gpu_benchmark_on_the_cpu():
    pytest.importorskip("onnx")
    table = table_of("gpu.py", signs(["garden", "harbour"]), "--device=cpu", "--samples=2")
    assert table[""] == ["pages, torch", "real pictures, torch", "clips, torch"]
    assert table["Read as on the CPU"] == table["Equal in two runs"] == ["2 of 2"] * 3
    assert table["Captures, replays"] == ["0, 0"] * 3
    for row in ("Host, ms a sample", "Networks, ms a sample", "Largest process, MB"):
        assert all(float(cell.replace(",", "")) > 0 for cell in table[row])


@pytest.mark.full
def test_the_memory_benchmark():
    table = table_of("memory.py", "--samples=40")
    assert {"A run", "A run against that baseline", "`compare` of the two runs"} < set(table)

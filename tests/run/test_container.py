"""A container's limits, from control groups that are laid out as Linux lays them out."""

import os
from pathlib import Path
from types import SimpleNamespace

import pytest
from support import jsonl, run

from glyphgate import container, devices
from glyphgate.cli.run import _thread_limit

GIB = 2**30


@pytest.fixture
def confine(monkeypatch):
    """On a machine with 64 cores and 512 GiB."""
    monkeypatch.setattr(container, "_MEMBERSHIP", Path("cgroup").absolute())
    monkeypatch.setattr(container, "_GROUPS", Path("groups").absolute())
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(available=512 * GIB))

    def write(membership, files):
        Path("cgroup").write_text(membership)
        for name, content in files.items():
            Path("groups", name).parent.mkdir(parents=True, exist_ok=True)
            Path("groups", name).write_text(f"{content}\n")

    return write


@pytest.mark.parametrize(
    ("membership", "files", "expected"),
    [
        ("0::/\n", {"cpu.max": "400000 100000"}, 4),
        ("0::/\n", {"cpu.max": "50000 100000"}, 1),
        ("0::/\n", {"cpu.max": "250000 100000"}, 3),
        ("0::/\n", {"cpu.max": "max 100000"}, 64),
        ("0::/\n", {"cpu.max": "9900000 100000"}, 64),
        ("0::/pod/job\n", {"pod/cpu.max": "200000 100000", "pod/job/cpu.max": "max 100000"}, 2),
        (
            "4:cpu,cpuacct:/docker/abc\n3:cpuset:/\n",
            {"cpu/cpu.cfs_quota_us": 600000, "cpu/cpu.cfs_period_us": 100000},
            6,
        ),
        ("1:cpu:/\n0::/\n", {"cpu/cpu.cfs_quota_us": -1, "cpu/cpu.cfs_period_us": 100000}, 64),
        ("", {}, 64),
    ],
)
def test_cores_threads_and_workers_follow_the_cpu_limit(membership, files, expected, confine):
    confine(membership, files)
    assert devices.cores() == devices.auto_workers("cpu", False, False) == expected
    assert devices.Worker(0, 2).threads == max(1, expected // 2)
    assert int(_thread_limit().get("OMP_NUM_THREADS", 64)) == expected


@pytest.mark.parametrize(
    ("membership", "files"),
    [
        (
            "0::/job\n",
            {
                "memory.max": "max",
                "memory.current": 99 * GIB,
                "job/memory.max": 8 * GIB,
                "job/memory.current": 7 * GIB,
                "job/memory.stat": f"anon {GIB}\nactive_file {2 * GIB}\ninactive_file {4 * GIB}",
            },
        ),
        (
            "4:memory:/docker/abc\n",
            {
                "memory/memory.limit_in_bytes": 8 * GIB,
                "memory/memory.usage_in_bytes": 3 * GIB,
                "memory/memory.stat": f"inactive_file 0\ntotal_inactive_file {2 * GIB}",
            },
        ),
    ],
)
def test_workers_fit_in_the_memory_limit(membership, files, confine):
    confine(membership, files)
    assert container.memory_left() == 7 * GIB
    assert devices.auto_workers("cpu", model=False, scoring=False) == 14
    assert devices.auto_workers("cpu", model=True, scoring=False) == 2


def test_without_control_groups_nothing_is_limited(confine):
    assert (container.cpu_limit(), container.memory_left()) == (None, None)


def test_a_generator_starts_no_more_threads_than_the_container_allows():
    Path("sitecustomize.py").write_text(
        "from glyphgate import container\ncontainer.cpu_limit = lambda: 0.5\n"
    )
    Path("model.py").write_text(
        "import os, numpy\n"
        "def generate(request):\n"
        "    assert os.environ['OMP_NUM_THREADS'] == '1'\n"
        "    return numpy.zeros((32, 32, 3))\n"
    )
    environment = {k: v for k, v in os.environ.items() if k != "OMP_NUM_THREADS"}
    manifest = jsonl("m.jsonl", [{"id": "a", "text": "a"}])
    run(
        manifest, "--generator=python:model.py:generate", env=environment | {"PYTHONPATH": "."}
    ).exits(0)

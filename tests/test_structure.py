"""The shape that docs/architecture.md describes."""

import ast
import re
from graphlib import TopologicalSorter
from inspect import getmembers, isclass, isroutine

import pytest
from support import ROOT

import glyphgate
from glyphgate.scoring.registry import PROTOCOLS

SOURCE = ROOT / "src/glyphgate"
TREES = {
    ".".join(path.relative_to(SOURCE.parent).with_suffix("").parts): ast.parse(path.read_text())
    for path in SOURCE.rglob("*.py")
    if path.name != "__init__.py"
}


def imported(module):
    """Also in functions, and for type checking alone."""
    for node in ast.walk(TREES[module]):
        if isinstance(node, ast.ImportFrom):
            yield from (node.module, *(f"{node.module}.{alias.name}" for alias in node.names))
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)


GRAPH = {module: set(imported(module)) & TREES.keys() for module in TREES}


def test_no_modules_import_each_other_in_a_circle():
    assert len(list(TopologicalSorter(GRAPH).static_order())) == len(TREES)


def test_packages_import_only_from_those_above_them_in_the_manual():
    table = (ROOT / "docs/architecture.md").read_text().split("\n## ")[2]
    order = re.findall(r"^\| `(\w+)`", table, re.M)
    for module, used in GRAPH.items():
        if module.count(".") > 1:
            below = order[order.index(module.split(".")[1]) + 1 :]
            assert not {name.split(".")[1] for name in used} & set(below), module


def test_the_core_knows_nothing_of_runs():
    packages = "read", "embed", "observe", "scoring", "protocols", "report", "verdict"
    core = {module for module in TREES if module.split(".")[1] in packages}
    foreign = r"(_?pytest|xdist|syrupy|signal|glyphgate\.(generate|run|suite|plugin|cli))\b"
    assert not [(m, name) for m in core for name in imported(m) if re.match(foreign, name)]


def test_nothing_outside_a_protocols_file_asks_which_protocol_it_is():
    """A name may stand only where a benchmark, or the default setting, chooses its protocol."""
    for module, tree in TREES.items():
        if module.startswith(("glyphgate.protocols.", "glyphgate.benchmarks.")):
            nodes = (n for n in ast.walk(tree) if isinstance(n, ast.Compare | ast.Match))
            tree = ast.Module(list(nodes), [])
        constants = {n.value for n in ast.walk(tree) if isinstance(n, ast.Constant)}
        named = constants & PROTOCOLS.built_in.keys()
        assert named == ({"textatlas"} if module == "glyphgate.options.declarations" else set()), (
            module
        )
        assert not [name for name in GRAPH[module] if name.startswith("glyphgate.protocols.")]


def test_no_package_holds_a_fifth_of_the_source():
    def lines(folder):
        return sum(len(path.read_text().splitlines()) for path in folder.rglob("*.py"))

    whole = lines(SOURCE)
    assert not [one.name for one in SOURCE.iterdir() if one.is_dir() and 5 * lines(one) >= whole]


def test_one_module_uses_the_private_names_of_pytest_and_syrupy():
    for module, tree in TREES.items():
        if module.split(".")[1] in ("plugin", "cli") and module != "glyphgate.plugin.internals":
            assert not [name for name in imported(module) if name.startswith("_pytest")], module
            private = {
                node.attr
                for node in ast.walk(tree)
                if isinstance(node, ast.Attribute) and re.match("_[a-z]", node.attr)
            }
            own = {
                node.name if isinstance(node, ast.FunctionDef) else node.attr
                for node in ast.walk(tree)
                if isinstance(node, ast.FunctionDef)
                or (isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store))
            }
            assert private - own <= {"_exit", "_replace"}, module


@pytest.mark.parametrize("name", glyphgate.__all__)
def test_every_public_method_says_what_it_does(name):
    public = getattr(glyphgate, name)
    if isclass(public):
        own = getmembers(public, lambda member: isroutine(member) or isinstance(member, property))
        bare = [n for n, member in own if n in vars(public) and n[0] != "_" and not member.__doc__]
        assert not bare

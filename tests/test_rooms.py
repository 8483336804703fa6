"""The layout of the code: which room may import which, and what inference loads."""

import ast
import importlib.util
from collections import Counter

import pytest
from helpers import ROOT, run_python

from headcoref.hub.remote_code import flat_sources

# Each may import only those before it.
ROOMS = [
    *(f"headcoref_core.{name}" for name in "text blocks clusters rewriting runtime books conversation calls".split()),
    *(f"headcoref.{name}" for name in "network hub baselines training gap".split()),
]
SOURCES = [
    path for package in ("headcoref_core", "headcoref", "headcoref_cli") for path in (ROOT / package).rglob("*.py")
]


def room_of(module):
    return ".".join(module.split(".")[:2])


def imports():
    """Each module with each name that it imports, also inside functions."""
    for path in SOURCES:
        module = ".".join(path.relative_to(ROOT).with_suffix("").parts)
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Import):
                yield from ((module, alias.name) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                home = importlib.util.resolve_name("." * node.level + (node.module or ""), module.rpartition(".")[0])
                yield from ((module, f"{home}.{alias.name}") for alias in node.names)


def test_a_room_imports_only_those_before_it():
    pairs = [(a, b) for a, b in imports() if room_of(a) in ROOMS and room_of(b) in ROOMS]
    assert len(pairs) > 300
    assert [(a, b) for a, b in pairs if ROOMS.index(room_of(a)) < ROOMS.index(room_of(b))] == []


def test_the_core_imports_nothing_heavy():
    heavy = {"torch", "transformers", "accelerate", "headcoref", "headcoref_cli"}
    assert [(a, b) for a, b in imports() if a.startswith("headcoref_core") and b.split(".")[0] in heavy] == []


def test_the_files_that_travel_have_names_of_their_own_and_import_only_each_other():
    modules, pending, pairs = set(), ["headcoref.hub.modeling_headcoref"], list(imports())
    while pending:
        modules.add(module := pending.pop())
        own = {b.rpartition(".")[0] or b for a, b in pairs if a == module and b.startswith("headcoref")}
        pending += own - modules
    assert sorted(f"{module.rpartition('.')[2]}.py" for module in modules) == sorted(flat_sources())


@pytest.mark.parametrize("name", ["Passage", "Span", "Progress", "Ranking", "Backend"])
def test_a_name_has_one_meaning(name):
    defined = Counter()
    for node in (node for path in SOURCES for node in ast.parse(path.read_text("utf-8")).body):
        defined[
            getattr(node.targets[0], "id", None) if isinstance(node, ast.Assign) else getattr(node, "name", None)
        ] += 1
    assert defined[name] == 1


@pytest.mark.slow
def test_korean_inference_loads_no_baseline_and_no_training_code():
    script = "import sys, headcoref; headcoref.load(device='cpu')('그는 왔다.'); print(*sys.modules)"
    loaded = set(map(room_of, run_python("-c", script).stdout.decode().split()))
    assert "headcoref.hub" in loaded
    assert not loaded & {"headcoref.baselines", "headcoref.training", "headcoref.gap"}

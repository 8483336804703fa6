import re
import shlex
import shutil

import pytest
from helpers import ROOT, run_python
from typer.main import get_command

from headcoref_cli.main import app

PAGES = sorted([*ROOT.glob("README*.md"), *ROOT.glob("docs/*.md")])
RUNNABLE = ("rewriting", "corpora", "scoring", "conversations", "books", "viewer")
pages = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def commands_in(page):
    blocks = "".join(re.findall(r"```sh\n(.*?)```", page.read_text("utf-8"), re.DOTALL)).replace("\\\n", " ")
    return [shlex.split(line, comments=True) for line in re.findall(r"(?:^|[ /])headcoref ([^;\n]+)", blocks, re.M)]


def anchors_in(page):
    titles = re.findall(r"^#+ (.+)", page.read_text("utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles}


@pages
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors_in(target), f"{path}#{anchor}"


def flags_of(*commands):
    known = get_command(app).commands
    return {
        flag
        for name in commands or known
        for option in known[name].params
        for flag in option.opts + option.secondary_opts
    }


def test_commands_have_the_flags_shown():
    shown = [command for page in PAGES for command in commands_in(page)]
    assert len(shown) > 30
    for name, *arguments in shown:
        assert {argument for argument in arguments if argument.startswith("-")} <= flags_of(name), name


def test_flags_in_running_text_and_tables_exist():
    text = re.sub(r"```.*?```", "", "".join(page.read_text("utf-8") for page in PAGES), flags=re.DOTALL)
    spans = (span for span in re.findall(r"`([^`]+)`", text) if not re.match("python|pip|benchmarks/", span))
    shown = {flag for span in spans for flag in re.findall(r"(?<![\w-])--[a-z][\w-]+", span)}
    assert len(shown) > 25
    assert shown - flags_of() == {"--help"}


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    for folder in ("examples", "evaluate_metric"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("name", RUNNABLE)
@pytest.mark.slow
def test_commands_on_the_examples_run_as_written(cli, checkout, name):
    outcomes = [cli(*command)[::2] for command in commands_in(ROOT / "docs" / f"{name}.md")]
    assert set(outcomes) == {(0, "")}


@pytest.mark.slow
def test_python_examples_run_as_written(checkout, tmp_path):
    names = ["README.md", "README.ko.md", *(f"docs/{name}.md" for name in ("usage", *RUNNABLE))]
    blocks = re.findall(r"```python\n(.*?)```", "".join((ROOT / name).read_text("utf-8") for name in names), re.DOTALL)
    program = "".join(block for block in blocks if "FOLDER" not in block and "import ray" not in block)
    run_python("-c", program, env={"HF_HOME": str(tmp_path / "hf")})

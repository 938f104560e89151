"""The manual's Python examples run, and its commands, flags and links exist.

A page's `python` blocks run in order, in one scope, with the names of `given` and the files of `write_tables` at hand.
A block below the line `<!-- not run -->` needs a server or a job, and is only compiled.
"""

import contextlib
import io
import re
from functools import cache
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from markdown_it import MarkdownIt

import ddmo
from ddmo.cli.frame import execute
from ddmo.engine.search import Search

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
FLAG = r"(?<![\w-])--?[a-z][\w-]*"

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


@cache
def tokens(page):
    blocks = MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))
    return [each for block in blocks for each in (block, *(block.children or ()))]


def examples(page):
    """Each Python block, compiled under its own line numbers, and whether it is to be run."""
    return [
        (compile("\n" * (block.map[0] + 1) + block.content, page, "exec"), "<!-- not run -->" not in above.content)
        for above, block in pairwise(tokens(page))
        if block.type == "fence" and block.info == "python"
    ]


def code_of(page):
    return [each.content for each in tokens(page) if each.type in ("fence", "code_inline")]


def parts(rows, seed):
    rng = np.random.default_rng(seed)
    load, speed, alloy = rng.uniform(0, 10, rows), rng.uniform(0, 100, rows), rng.choice(["Al", "Ti", "steel"], rows)
    risk = load + speed / 25 + 2 * (alloy == "Al") + rng.normal(0, 1, rows)
    return pd.DataFrame(
        {
            "serial": [f"P{seed}{row:04}" for row in range(rows)],
            "machine": rng.integers(1, 41, rows),
            "day": pd.Timestamp(2024 + 2 * seed, 1, 1) + pd.to_timedelta(np.arange(rows), "D"),
            "load": load,
            "speed": speed,
            "alloy": alloy,
            "failed": np.where(risk > 10, "yes", "no"),
        }
    )


def write_tables():
    parts(600, seed=0).to_csv("parts.csv", index=False)
    parts(200, seed=1).to_csv("new_parts.csv", index=False)
    beams = pd.DataFrame(np.random.default_rng(0).uniform(0.5, 2, (30, 2)), columns=["width", "height"])
    beams.eval("mass = width * height\nstress = 6 / (width * height**2)").to_csv("beams.csv", index=False)


@pytest.fixture(scope="module")
def short_searches():
    run = Search.run

    def run_short(search):
        search.config = search.config.replace(time_budget=None, n_trials=2, folds=2)
        return run(search)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Search, "run", run_short)
        yield


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("manual")


@pytest.fixture(scope="module")
def given(folder, short_searches):
    with contextlib.chdir(folder):
        write_tables()
        result = ddmo.run("parts.csv", "failed", store=folder)
    X, X_new = np.split(np.random.default_rng(0).random((35, 2)), [30])
    return {
        "ddmo": ddmo,
        "result": result,
        "run_id": result.run_id,
        "X": X,
        "y": X[:, 0] ** 2 + X[:, 1],
        "X_new": X_new,
    }


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:.*Any type hint:UserWarning")  # MLflow's own, as mlflow.pyfunc loads
@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda page: page.name)
def test_the_examples_run(page, given, folder, monkeypatch):
    monkeypatch.chdir(folder)
    scope = dict(given)
    for code, runs in examples(page):
        if runs:
            exec(code, scope)


@each_page
def test_the_python_names_exist(page):
    named = {name for code in code_of(page) for name in re.findall(r"(?<![\w./-])ddmo\.(\w+)\(", code)}
    assert named <= set(ddmo.__all__)


def test_the_reference_has_every_public_name_and_option():
    words = set(re.findall(r"\w+", " ".join(code_of(ROOT / "docs/python.md"))))
    assert {*ddmo.__all__, *ddmo.SearchConfig.model_fields} - words == set()


@cache
def help_of(*command):
    with contextlib.redirect_stdout(io.StringIO()) as shown:
        assert execute([*command, "--help"]) == 0, f"There is no command {command}."
    return shown.getvalue()


def commands_in(page):
    """Each `ddmo ...` line, as the command's words and the rest."""
    for code in code_of(page):
        plain = re.sub(r"""'[^'\n]*'|"[^"\n]*"| #.*|\\\n""", " ", code)
        for line in re.findall(r"(?m)(?:^|\$ |&& |bin/|python -m )ddmo ([^|;&\n]*)", plain):
            command, words = (), line.split()
            while words and re.fullmatch(r"[a-z][a-z-]*", words[0]) and "Commands:" in help_of(*command):
                command += (words.pop(0),)
            yield command, " ".join(words)


@each_page
def test_the_commands_and_flags_exist(page):
    for command, rest in commands_in(page):
        assert set(re.findall(FLAG, rest)) <= set(re.findall(FLAG, help_of(*command))), f"ddmo {command} {rest}"


def test_every_command_is_in_the_manual():
    listed = re.findall(r"(?m)^  (\S+)", help_of().partition("Commands:")[2])
    shown = {command[0] for page in PAGES for command, _ in commands_in(page) if command}
    assert "run" in listed and set(listed) - shown == set()


def anchors(page):
    headings = (text.content for mark, text in pairwise(tokens(page)) if mark.type == "heading_open")
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_page
def test_the_links_resolve(page):
    links = (
        each.attrs.get("href") or each.attrs["src"] for each in tokens(page) if each.type in ("link_open", "image")
    )
    for link in (link for link in links if not re.match(r"\w+:", link)):
        path, _, anchor = link.partition("#")
        target = (page.parent / path).resolve() if path else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link

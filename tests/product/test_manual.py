import ast
import json
import re
import tempfile
from pathlib import Path

import pandas as pd
import pytest
from typer.main import get_command

from ilpmine.cli.app import app

ROOT = Path(__file__).parents[2]
PAGES = [
    ROOT / "README.md",
    *sorted((ROOT / "docs").glob("*.md")),
    *sorted(ROOT.glob("examples/*/README.md")),
]


def test_the_tutorial_runs(doc_commands):
    printed = doc_commands("docs/tutorial.md")
    assert "Rule 1 · supported" in printed
    assert "No rule is supported" not in printed
    assert "Rule 1 · replicated" in printed


def test_the_page_on_predicates_runs(doc_commands):
    assert "lunges(+segment)" in doc_commands("docs/predicates.md")


def anchors(page):
    titles = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", page.read_text(encoding="utf-8")):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


def commands(group, prefix="ilpmine"):
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, f"{prefix} {name}")
        else:
            yield f"{prefix} {name}", command


def test_the_manual_names_every_command_and_option():
    reference = (ROOT / "docs/reference.md").read_text(encoding="utf-8")
    manual = "".join(page.read_text(encoding="utf-8") for page in PAGES)
    for name, command in commands(get_command(app)):
        assert name in reference
        options = [each.opts[0] for each in command.params if each.opts[0].startswith("--")]
        assert [option for option in options if option not in manual] == [], name


def test_the_help_lists_every_command(run_cli):
    listed = re.findall(r"^  (\w+)  ", run_cli("--help").stdout, re.MULTILINE)
    assert sorted(listed) == sorted(get_command(app).commands)


def test_the_notebook_runs_and_its_results_display_themselves(tmp_path, monkeypatch, request):
    request.addfinalizer(lambda: pd.reset_option("display.max_colwidth"))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    cells = json.loads((ROOT / "examples/tutorial.ipynb").read_bytes())["cells"]
    names, shown = {}, ""
    for cell in (cell for cell in cells if cell["cell_type"] == "code"):
        assert cell["outputs"] == []
        *steps, last = ast.parse("".join(cell["source"])).body
        exec(compile(ast.Module(steps, []), cell["id"], "exec"), names)
        value = eval(compile(ast.Expression(last.value), cell["id"], "eval"), names)
        if hasattr(value, "_repr_mimebundle_"):
            shown += value._repr_mimebundle_((), ())["text/html"]
        elif hasattr(value, "_repr_png_"):
            assert value._repr_png_().startswith(b"\x89PNG")
        elif value is not None:
            shown += value._repr_html_()
    for words in ("has no problems", "is supported", "Precision", "replicated", "patient", "power"):
        assert words in shown

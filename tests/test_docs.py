"""The manual's examples run: Python blocks as doctests, and `spacy-implicit` lines as commands."""

import doctest
import re
import shlex
import shutil
from pathlib import Path

import invented
import pytest

from spacy_implicit.cli.main import build_parser

ROOT = Path(__file__).parent.parent
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))]
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page, language):
    return re.findall(
        rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE
    )


def commands(page):
    lines = "".join(blocks(page, "sh")).replace("\\\n", "").splitlines()
    found = (re.search(r"(?:^|[ /])spacy-implicit (.*)", line) for line in lines)
    return [shlex.split(match[1], comments=True) for match in found if match]


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "pycon")], ids=lambda page: page.name
)
def test_python_examples(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    example = doctest.DocTestParser().get_doctest(
        "\n".join(blocks(page, "pycon")), {}, page.name, None, 0
    )
    assert doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(example).failed == 0


@pytest.mark.parametrize(
    "page", [page for page in PAGES if commands(page)], ids=lambda page: page.name
)
def test_command_examples(page, cli, data, tmp_path):
    shutil.copytree(ROOT / "docs", tmp_path / "docs")
    shutil.copytree(data / "gum", tmp_path / "gum")
    invented.write_pdtb2(tmp_path / "pdtb2")
    for i in range(3):
        invented.write(tmp_path / f"essays/{i}.txt", invented.raw_text(i))
    invented.write_csv(
        tmp_path / "articles.csv", [["id", "genre", "text"], ["007", "news", invented.raw_text(0)]]
    )
    rows = [
        [invented.natural(one), invented.natural(two), sense]
        for sense, _, one, two in invented.examples(60)
    ]
    invented.write_csv(tmp_path / "pairs.csv", [["arg1", "arg2", "sense"], *rows])
    for args in commands(page):
        # These need a cluster, a download or a licensed file, so they are only parsed.
        if {"--dask", "accurate", "--export"} & set(args):
            assert build_parser().parse_args(args).run
        else:
            result = cli(*args)
            assert result.status == 0, (args, result.err)


@every_page
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []

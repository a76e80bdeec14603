import json
import os
import re
import shutil
import subprocess
import sys
from html import unescape
from types import SimpleNamespace

import pytest
import spacy
from invented import write

from spacy_implicit import ImplicitError, render

HOSTILE = "</script><img src=x onerror=\"document.title='run'\"> {{7*7}} &amp;"
TEXT = f"The good bus could slide. It hit a wall. However, it drove on.\n\nIt said {HOSTILE} to us."
BROWSER = shutil.which("chromium") or shutil.which("chromium-browser")
# Runs in the page, acts as a reader would, and writes down what it sees.
READER = """<script>
const seen = {title: document.title, images: document.images.length};
const [gap, written] = marks, visible = () => marks.filter((m) => m.tabIndex === 0).length;
seen.before = details.hidden;
gap.focus();
gap.dispatchEvent(new Event("focusin", {bubbles: true}));
seen.focused = details.innerText;
dispatchEvent(new KeyboardEvent("keydown", {key: "Escape"}));
seen.escaped = details.hidden;
written.dispatchEvent(new Event("mouseover", {bubbles: true}));
seen.hovered = details.querySelector("strong").textContent;
seen.looks = [gap, written].map((m) => getComputedStyle(m).fontStyle);
seen.visible = [visible()];
form.querySelector(".all").click();
seen.visible.push(visible());
seen.written = written.innerText;
form.confidence.value = 95;
form.dispatchEvent(new Event("input"));
seen.visible.push(visible());
const text = document.querySelector(".text").cloneNode(true);
text.querySelectorAll(".gap").forEach((m) => m.remove());
seen.text = text.textContent;
seen.requests = performance.getEntriesByType("resource").map((entry) => entry.name);
document.body.textContent = JSON.stringify(seen);
</script>"""


@pytest.mark.skipif(not BROWSER, reason="Chromium is not installed")
def test_the_page_in_a_browser(nlp, tmp_path):
    doc = nlp(TEXT)
    page = write(
        tmp_path / "page.html", render({HOSTILE: doc}).replace("</body>", f"{READER}</body>")
    )
    flags = (
        "--headless --disable-gpu --disable-quic --no-first-run "
        "--disable-background-networking --disable-component-update --disable-sync"
    ).split()
    flags += ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    command = [
        BROWSER,
        *flags,
        f"--user-data-dir={tmp_path / 'profile'}",
        "--dump-dom",
        page.as_uri(),
    ]
    dom = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True).stdout
    seen = json.loads(unescape(re.search(r"<body>(.*)</body>", dom, re.DOTALL)[1]))
    assert (seen["title"], seen["text"], seen["images"], seen["requests"]) == (HOSTILE, TEXT, 0, [])
    assert (seen["before"], seen["escaped"], seen["looks"]) == (True, True, ["italic", "normal"])
    assert all(
        words in seen["focused"]
        for words in ("Contingency", "%", "good (positive)", "can", "slide 11.2")
    )
    assert seen["hovered"].startswith("Explicit: Comparison")
    others = [relation for relation in doc._.discourse_relations if relation.label != "Comparison"]
    assert seen["visible"] == [
        3,
        len(others),
        sum(relation.sense_score >= 0.95 for relation in others),
    ]
    assert seen["written"] == "However"


def test_several_documents_get_an_index(cli, tmp_path):
    write(tmp_path / "in/a.txt", "It was cheap. However, it broke.")
    write(tmp_path / "in/b.txt", "")
    assert cli("render", "in", "--output", "page.html").status == 0
    index = re.search("<nav>.*</nav>", (tmp_path / "page.html").read_text("utf-8"), re.DOTALL)[0]
    assert all(words in index for words in ("a.txt", "b.txt", 'title="Comparison.'))
    assert cli("render", "in", "--output", "page.html").is_one_line_about("--overwrite")


def test_jupyter_gets_the_same_page_in_a_frame(nlp, monkeypatch):
    shown = []
    monkeypatch.setitem(
        sys.modules,
        "IPython.display",
        SimpleNamespace(display_html=lambda html, raw: shown.append(html)),
    )
    assert render(nlp(TEXT), jupyter=True) is None
    assert unescape(re.search(r'srcdoc="([^"]*)"', shown[0])[1]) == render(nlp(TEXT))


def test_an_unlabelled_doc_is_refused():
    with pytest.raises(ImplicitError, match="implicit_relation"):
        render(spacy.blank("en")(TEXT))

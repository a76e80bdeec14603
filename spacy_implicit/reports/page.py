"""Labelled Docs as one self-contained HTML page."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from html import escape
from pathlib import Path
from typing import Any

import jinja2
from spacy.tokens import Doc, Span
from spacy.util import is_in_jupyter

from ..errors import InputError
from ..pipeline import span_attributes
from ..pipeline.annotations import DEFAULT_EXTENSION, Relation, get_counts, get_relations
from ..senses import LEVEL_1, level

# Several novels. Past this, a browser struggles.
MAX_CHARS = 5_000_000
# Each class has a shape as well as a colour.
_SHAPES = "▲●■◆▼★"


def check_size(characters: int) -> None:
    if characters > MAX_CHARS:
        raise InputError(
            f"A page holds at most {MAX_CHARS:,} characters of text. Render fewer documents "
            "at a time."
        )


def render(
    docs: Doc | Iterable[Doc] | Mapping[str, Doc],
    *,
    jupyter: bool | None = None,
    extension: str = DEFAULT_EXTENSION,
) -> str | None:
    """The page's HTML; or in Jupyter, as with displaCy, show it inline.

    A mapping's keys are titles.
    """
    several = [docs] if isinstance(docs, Doc | str) else docs
    named: list[Any] = list(
        several.items() if isinstance(several, Mapping) else ((None, doc) for doc in several)
    )
    for _, doc in named:
        if not isinstance(doc, Doc) or (
            len(doc) and not get_counts(doc, extension) and not get_relations(doc, extension)
        ):
            raise InputError(
                "render takes Docs that have been through 'implicit_relation', as in "
                "render(nlp(text))."
            )
    titles = (
        title or doc.user_data.get("doc_id") or f"Document {i}"
        for i, (title, doc) in enumerate(named, 1)
    )
    html = render_page(
        [(str(title), doc) for title, (_, doc) in zip(titles, named, strict=True)], extension
    )
    if not (is_in_jupyter() if jupyter is None else jupyter):
        return html
    from IPython.display import display_html

    # A frame keeps the notebook's styles and scripts apart from the page's.
    style = "width:100%;height:34em;border:0;resize:vertical"
    display_html(
        f'<iframe sandbox="allow-scripts" title="Relations" style="{style}" '
        f'srcdoc="{escape(html)}"></iframe>',
        raw=True,
    )
    return None


@cache
def _template() -> jinja2.Template:
    loader = jinja2.FileSystemLoader(Path(__file__).parent / "templates")
    return jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True).get_template(
        "page.html"
    )


def render_page(docs: Sequence[tuple[str, Doc]], extension: str) -> str:
    texts = [doc.text for _, doc in docs]
    check_size(sum(map(len, texts)))
    found = [
        get_relations(doc, extension, text) for (_, doc), text in zip(docs, texts, strict=True)
    ]
    relations = [relation for own in found for relation in own]
    tops = sorted({s for relation in relations for s in relation.scores if "." not in s}) or list(
        LEVEL_1
    )
    classes = {
        top: {"number": i % len(_SHAPES), "shape": _SHAPES[i % len(_SHAPES)]}
        for i, top in enumerate(tops)
    }
    sentences: dict[tuple[int, int, int], int] = {}
    described: list[dict[str, str]] = []
    details: list[dict[str, Any]] = []
    documents = []
    for number, ((title, doc), text, own) in enumerate(zip(docs, texts, found, strict=True)):
        pieces = list(_pieces(text, own, len(details)))
        for relation in own:
            keys = [
                (number, relation[f"{arg}_start"], relation[f"{arg}_end"])
                for arg in ("arg1", "arg2")
            ]
            for key, span in zip(keys, (relation.arg1, relation.arg2), strict=True):
                if sentences.setdefault(key, len(described)) == len(described):
                    described.append(_attributes(span))
            details.append({**_details(relation), "args": [sentences[key] for key in keys]})
        documents.append(
            {
                "title": title,
                "pieces": pieces,
                "pairs": len(own),
                "senses": _sense_counts(own, tops),
                "foreign": "not English" in get_counts(doc, extension).get("skipped", ()),
            }
        )
    data = {"relations": details, "sentences": described}
    return _template().render(
        documents=documents, classes=classes, senses=_sense_counts(relations, tops), data=data
    )


def _sense_counts(
    relations: Sequence[Relation], tops: list[str]
) -> dict[str, list[tuple[str, int]]]:
    counts = Counter(level(relation.sense, 2) for relation in relations if relation.sense)
    return {
        top: [(sense, n) for sense, n in sorted(counts.items()) if level(sense, 1) == top]
        for top in tops
    }


def _pieces(text: str, relations: Sequence[Relation], first: int) -> Iterator[dict[str, Any]]:
    """The text in order, cut at each relation's mark: the author's connective, or a gap."""
    done = 0
    for number, relation in enumerate(relations, first):
        start = end = relation["arg2_start"]
        if relation.kind == "Explicit" and relation.connective:
            words = r"[\s>]+".join(map(re.escape, relation.connective.split())).replace("'", "['’]")
            match = re.compile(rf"(?<![^\W_]){words}(?![^\W_])").search(
                text, start, relation["arg2_end"]
            )
            start, end = match.span() if match else (start, end)
        yield {
            "before": text[done:start],
            "written": text[start:end],
            "number": number,
            "relation": relation,
        }
        done = end
    yield {"before": text[done:]}


def _details(relation: Relation) -> dict[str, Any]:
    scores = relation.scores
    leaves = [s for s in scores if not any(other.startswith(f"{s}.") for other in scores)]
    return {
        "title": f"{relation.kind}: {relation.sense}" if relation.sense else relation.kind,
        "filter": level(relation.sense or "", 2),
        "score": relation.score,
        "senseScore": relation.sense_score,
        "classes": [(s, round(p, 3)) for s, p in scores.items() if "." not in s],
        "senses": [(s, round(scores[s], 3)) for s in sorted(leaves, key=lambda s: -scores[s])[:3]],
    }


def _attributes(span: Span) -> dict[str, str]:
    doc, verbs = span.doc, span_attributes.verb_classes(span)
    polar = (
        f"{doc[i].text} ({p.replace('_', ' ')})"
        for i, p in span_attributes.polar_tokens(span).items()
    )
    return {
        "Polarity": ", ".join(polar),
        "Modals": ", ".join(span_attributes.modality(span)),
        "Verb classes": "; ".join(
            f"{verb} {', '.join(found[:4])}{', …' * (len(found) > 4)}"
            for verb, found in verbs.items()
        ),
    }

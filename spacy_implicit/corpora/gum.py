"""GUM with its PDTB 3 layer, GDTB, read as natural text."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from ..errors import CorpusError
from ..records import Pair, Ranges
from .conllu import Document, read_conllu
from .rows import Dropped, join_ranges, parse_kind, parse_token_ranges, usable_senses

GOLD = Path("rst/gdtb/pdtb/gold/00")


def read_splits(root: Path) -> dict[str, str]:
    """Each document's split, from the corpus's own list."""
    path = root / "splits.md"
    if not path.is_file():
        raise CorpusError(f"{path} is missing. Give the root folder of the GUM repository.")
    splits, split = {}, ""
    for line in path.read_text("utf-8").splitlines():
        if line.startswith("## "):
            split = line[3:].strip()
        elif line.strip().startswith("* "):
            splits[line.split()[-1]] = split
    return splits


def read_documents(root: Path) -> Iterator[tuple[str, str, Document]]:
    """Name, split and text of each document present. Reddit's are masked, and left out."""
    for name, split in sorted(read_splits(root).items()):
        path = root / "dep" / f"{name}.conllu"
        if path.is_file() and "_reddit_" not in name:
            yield name, split, read_conllu(path)


def read_gum(root: Path, dropped: Dropped) -> Iterator[Pair]:
    documents = {name: (split, document) for name, split, document in read_documents(root)}
    for path in sorted((root / GOLD).glob("[!.]*")):
        lines = path.read_text("utf-8-sig").splitlines()
        if path.name not in documents:
            reason = "masked text" if "_reddit_" in path.name else "no CoNLL-U file or split"
            dropped[reason] += sum(bool(line.strip()) for line in lines)
            continue
        # GDTB writes a relation with two senses as two rows.
        relations: dict[tuple[str, Ranges, Ranges, Ranges], Pair] = {}
        for number, line in enumerate(lines, 1):
            where = f"{path}, line {number}"
            if line.strip() and (
                pair := _pair(line, path.name, *documents[path.name], where, dropped)
            ):
                key = (pair.kind, pair.arg1_ranges, pair.arg2_ranges, pair.connective_ranges)
                if first := relations.get(key):
                    dropped["merged into another row as its second sense"] += 1
                    pair = replace(first, senses=tuple(dict.fromkeys(first.senses + pair.senses)))
                relations[key] = pair
        yield from relations.values()


def _pair(
    line: str, name: str, split: str, document: Document, where: str, dropped: Dropped
) -> Pair | None:
    row = line.split("|")
    if len(row) < 33 or row[32].count(";") != 3:
        raise CorpusError(f"{where}: field 33 should read GDTB::doc:anchor;connective;arg1;arg2.")
    kind = parse_kind(row[0], where)
    senses = usable_senses(kind, [row[8]], dropped)
    if senses is None:
        return None
    marker, one, two = (parse_token_ranges(part, where) for part in row[32].split(";")[1:])
    tokens, text = document.tokens, document.text
    if not one or not two or max(end for _, end in marker + one + two) > len(tokens):
        raise CorpusError(f"{where}: the arguments do not fit dep/{name}.conllu. Use one release.")
    marker_chars, one_chars, two_chars = (
        tuple((tokens[a].start_char, tokens[b - 1].end_char) for a, b in ranges)
        for ranges in (marker, one, two)
    )
    before, after = tokens[one[-1][1] - 1].sentence, tokens[two[0][0]].sentence
    pair = Pair(
        doc_id=name,
        arg1=join_ranges(text, one_chars),
        arg2=join_ranges(text, two_chars),
        kind=kind,
        senses=senses,
        connective=row[7].strip("_ ") or None,
        arg1_ranges=one_chars,
        arg2_ranges=two_chars,
        connective_ranges=marker_chars,
        split=split,
        corpus="gdtb",
        genre=name.split("_")[1],
        adjacent=before + 1 == after,
    )
    if not pair.adjacent:
        return pair
    first, second = document.sentences[before], document.sentences[after]
    return replace(
        pair,
        sentences=(
            text[first.start_char : first.end_char],
            text[second.start_char : second.end_char],
        ),
        sentence_start=second.start_char,
        same_paragraph=first.paragraph == second.paragraph,
    )

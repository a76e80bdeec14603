"""A Word document's body as text, with its structure written as Markdown."""

import zipfile
from functools import lru_cache
from pathlib import Path
from typing import Any

from ..errors import InputError

MAX_XML_BYTES = 500_000_000
# Tracked insertions and fields count; deletions, moved-away text and text boxes do not.
_TEXT = (
    ".//w:r/*[self::w:t or self::w:tab or self::w:br or self::w:cr or self::w:noBreakHyphen]"
    "[not(ancestor::w:txbxContent or ancestor::w:moveFrom)]"
)
# Read as two lists, which is far quicker than an object for each of Word's hundreds of styles.
_STYLES = ("w:style[w:name[1]/@w:val]/@w:styleId", "w:style[@w:styleId]/w:name[1]/@w:val")
_BLOCKS = ".//*[self::w:p or self::w:tr][not(ancestor::w:tr or ancestor::w:txbxContent)]"


def read_docx(path: Path) -> str:
    try:
        return _body(path)
    # A damaged part can raise nearly anything, from zipfile, lxml or python-docx.
    except Exception as error:
        raise InputError(
            f"Cannot read {path} as a Word document ({error}). Save it as .docx, with no password."
        ) from error


def _body(path: Path) -> str:
    """Reads only the parts needed. `docx.Document` parses all, and slows a run by a fifth."""
    from docx.oxml import parse_xml

    with zipfile.ZipFile(path) as archive:
        size = sum(item.file_size for item in archive.infolist() if item.filename.endswith(".xml"))
        if size > MAX_XML_BYTES:
            raise ValueError(f"it unpacks to over {MAX_XML_BYTES:,} bytes")
        main = next(iter(_related(archive, "", "officeDocument")), "word/document.xml")
        body = parse_xml(archive.read(main)).body  # type: ignore[attr-defined]
        names = _related(archive, main, "styles") if body.xpath("boolean(.//w:pStyle)") else []
        styles = _style_names(archive.read(names[0])) if names else {}
    blocks = (_block(element, styles) for element in body.xpath(_BLOCKS))
    return "\n\n".join(filter(None, blocks))


def _related(archive: zipfile.ZipFile, part: str, kind: str) -> list[str]:
    """The names of the parts of this kind that `part` points to. The package itself is ""."""
    from docx.opc.oxml import parse_xml
    from docx.opc.packuri import PackURI

    uri = PackURI(f"/{part}")
    if uri.rels_uri.membername not in archive.namelist():
        return []
    links: Any = parse_xml(archive.read(uri.rels_uri.membername))  # type: ignore[arg-type]
    return [
        PackURI.from_rel_ref(uri.baseURI, link.target_ref).membername
        for link in links.Relationship_lst
        if link.reltype.endswith(f"/relationships/{kind}")
    ]


@lru_cache(maxsize=1)  # a folder's files often share a template
def _style_names(xml: bytes) -> dict[str, str]:
    from docx.oxml import parse_xml

    root = parse_xml(xml)
    ids, names = (root.xpath(query) for query in _STYLES)
    return dict(zip(ids, map(str.lower, names), strict=False))


def _block(element: Any, styles: dict[str, str]) -> str:
    text = "".join(map(str, element.xpath(_TEXT))).strip()
    if not text:
        return ""
    if element.tag.endswith("}tr"):
        return f"| {' '.join(text.split())} |"
    style = styles.get(element.style, "")
    if style.startswith(("heading", "title", "subtitle", "toc")):
        return f"# {' '.join(text.split())}"
    return f"- {text}" if style.startswith("list") or element.xpath("./w:pPr/w:numPr") else text

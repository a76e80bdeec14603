"""Small invented corpora, written in each foreign format."""

import csv
import json
import random
import re
from pathlib import Path

NAMES = ["The baker", "The pilot", "A farmer", "The nurse", "My uncle", "The clerk", "A singer"]
THINGS = ["gate", "ladder", "kettle", "wagon", "lamp", "fence", "clock", "boat"]
# A sense, its connective, and the two sentences.
PATTERNS = [
    (
        "Contingency.Cause.Result",
        "so",
        "{name} dropped the {thing} .",
        "It broke into many pieces .",
    ),
    ("Comparison.Contrast", "however", "{name} loved the {thing} .", "Other people hated it ."),
    (
        "Temporal.Asynchronous.Precedence",
        "then",
        "{name} painted the {thing} .",
        "She walked home at dusk .",
    ),
    ("Expansion.Conjunction", "moreover", "{name} owns a {thing} .", "He keeps two goats ."),
]
TAGS = {"the": "DT", "a": "DT", ".": ".", ",": ",", "it": "PRP", "she": "PRP", "he": "PRP"}
SPLITS = ["train"] * 18 + ["dev"] * 3 + ["test"] * 3
FIXTURES = Path(__file__).parent / "fixtures"
OLD_MODEL = FIXTURES / "format-1" / "model"


def examples(count, seed=0):
    """Sense, connective and two tokenised sentences, with the senses in turn."""
    chooser = random.Random(seed)
    for i in range(count):
        sense, connective, one, two = PATTERNS[i % len(PATTERNS)]
        yield (
            sense,
            connective,
            one.format(name=chooser.choice(NAMES), thing=chooser.choice(THINGS)),
            two,
        )


def natural(tokenised):
    return re.sub(r" ([.,])", r"\1", tokenised)


def marked(connective, sentence):
    return f"{connective.capitalize()} , {sentence[0].lower()}{sentence[1:]}"


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, "utf-8", newline="")
    return path


def conllu_sentence(tokenised):
    words = tokenised.split()
    lines = []
    for i, word in enumerate(words):
        tag = TAGS.get(word.lower(), "VBD" if word.endswith("ed") else "NN")
        glued = "SpaceAfter=No" if words[i + 1 : i + 2] in (["."], [","]) else "_"
        lines.append(f"{i + 1}\t{word}\t{word.lower()}\tX\t{tag}\t_\t0\tdep\t_\t{glued}\n")
    return "".join(lines) + "\n"


def gdtb_row(kind, connective, sense, doc, ranges):
    row = [""] * 34
    row[0], row[7], row[8], row[32] = kind, connective, sense, f"GDTB::{doc}:1;{ranges}"
    return "|".join(row) + "\n"


def write_gum(root):
    """Each document has four implicit relations, four explicit ones and one EntRel."""
    listed = {}
    for number, split in enumerate(SPLITS):
        doc = f"GUM_{['news', 'fiction'][number % 2]}_d{number}"
        listed.setdefault(split, []).append(doc)
        text, rows, at = "", "", 1
        for i, (sense, connective, one, two) in enumerate(examples(9, number)):
            kind = "Implicit" if i < 4 else "Explicit" if i < 8 else "EntRel"
            two = {"Explicit": marked(connective, two), "EntRel": "That is her trade ."}.get(
                kind, two
            )
            middle, end = at + len(one.split()), at + len(one.split()) + len(two.split())
            ranges = (
                f"{middle};{at}-{middle - 1};{middle + 1}-{end - 1}"
                if kind == "Explicit"
                else f"_;{at}-{middle - 1};{middle}-{end - 1}"
            )
            rows += gdtb_row(
                kind, *(("_", kind) if kind == "EntRel" else (connective, sense)), doc, ranges
            )
            text, at = text + "# newpar\n" + conllu_sentence(one) + conllu_sentence(two), end
        write(root / "dep" / f"{doc}.conllu", text)
        write(root / "rst/gdtb/pdtb/gold/00" / doc, rows)
    sections = (
        f"## {split}\n\n" + "".join(f"  * {doc}\n" for doc in docs)
        for split, docs in listed.items()
    )
    write(root / "splits.md", "\n".join(sections))
    return root


def write_csv(path, rows, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding=options.pop("encoding", "utf-8"), newline="") as file:
        csv.writer(file, **options).writerows(rows)
    return path


def write_discogem(root):
    rows = [
        ["Relation", "Genre", "Datasource", "Itemid", "SemClass", "Arg1_RawText", "Arg2_RawText"]
    ]
    splits = [["itemid", "datasource", "genre", "subgenre", "orig_lang", "split", "10fold_split"]]
    for i, (sense, _, one, two) in enumerate(examples(40, 99)):
        label = "norel" if i == 39 else sense.rpartition(".")[2].lower()
        rows.append(
            [
                "implicit ",
                "novel",
                f"book{i // 2}",
                f"item{i}",
                label,
                f"It was May. {natural(one)}",
                f"{natural(two)} Nobody cared.",
            ]
        )
        splits.append(
            [f"item{i}", f"book{i // 2}", "novel", "", "English", "dev" if i < 8 else "train", 1]
        )
    for name, table in (("annotations_nonwide", rows), ("datasplits", splits)):
        write_csv(
            root / "DiscoGeM_corpus" / f"DiscoGeMcorpus_{name}.csv", table, encoding="utf-8-sig"
        )
    return root


def raw_text(seed):
    return "\n\n".join(
        natural(f"{one} {marked(connective, two)}")
        for _, connective, one, two in examples(12, seed)
    )


def write_data(root):
    """A folder for `--vars.data`."""
    write_gum(root / "gum")
    write_discogem(root / "discogem")
    rows = (json.dumps({"id": f"raw{i}", "text": raw_text(100 + i)}) + "\n" for i in range(10))
    write(root / "raw" / "prose.jsonl", "".join(rows))
    return root


def pdtb2_row(kind, section, arg1, arg2, senses=(), connective=""):
    row = [""] * 48
    row[:3] = kind, f"{section:02}", "07"
    row[22], row[24], row[32], row[34] = "0..9", arg1, "10..15;18..30", arg2
    row[8 if kind == "Explicit" else 9] = connective
    row[11 : 11 + len(senses)] = senses
    return row


def write_pdtb2(root):
    for section in (0, 2, 3, 21, 23):
        rows = [
            pdtb2_row(
                "Explicit" if i >= 12 else "Implicit",
                section,
                natural(one),
                natural(two),
                [sense],
                connective,
            )
            for i, (sense, connective, one, two) in enumerate(examples(24, section))
        ]
        write(
            root / f"{section:02}" / f"wsj_{section:02}07.pipe",
            "".join("|".join(row) + "\n" for row in rows),
        )
    return root


def write_nltk_data(root: Path):
    write(root / "corpora/opinion_lexicon/positive-words.txt", "; a notice\n\nsplendid\n")
    write(root / "corpora/opinion_lexicon/negative-words.txt", "; a notice\n\ndreary\n")
    write(
        root / "sentiment/vader_lexicon/vader_lexicon.txt",
        "dreary\t0.6\t1\t[]\nodd\t-0.2\t1\t[]\n:)\t2\t1\t[]\nglum\t-2\t1\t[]\n",
    )
    members = (
        '<MEMBERS><MEMBER name="drop"/></MEMBERS><SUBCLASSES><MEMBER name="slide"/></SUBCLASSES>'
    )
    for name in ("roll-51.3.1", "slide-11.2"):
        write(root / f"corpora/verbnet3/{name}.xml", f'<VNCLASS ID="{name}">{members}</VNCLASS>')
    verbs = {"sing": 3, "singe": 0, "hop": 1, "hope": 2, "carry": 9, "paint": 2}
    write(
        root / "corpora/wordnet/index.verb",
        "".join(f"{verb} v 1 1 @ 1 {n} 0\n" for verb, n in verbs.items()),
    )
    write(root / "corpora/wordnet/verb.exc", "sang sing\nhopped hop\nhopping hop\n")
    return root

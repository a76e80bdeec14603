"""DiscoGeM 1.0: crowd-labelled implicit relations. Its text must not be redistributed."""

from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

from .. import senses
from ..errors import CorpusError
from ..linguistics.cleaning import straighten
from ..linguistics.sentences import sentence_starts
from ..records import Pair
from ..tables import read_rows
from .rows import Dropped, files_in


def read_discogem(root: Path, dropped: Dropped) -> Iterator[Pair]:
    folder = root.parent if root.is_file() else root
    splits = {row["itemid"]: row["split"] for _, row in _rows(folder, "datasplits", "itemid split")}
    columns = "genre datasource itemid semclass arg1_rawtext arg2_rawtext"
    for where, row in _rows(folder, "annotations_nonwide", columns):
        names = [
            name for name in row["semclass"].split(";") if name not in ("differentcon", "norel")
        ]
        found = tuple(map(senses.from_last_part, names))
        if None in found:
            raise CorpusError(f"{where}: unknown sense {row['semclass']!r}. Use DiscoGeM 1.0.")
        if not found:
            dropped[f"label {row['semclass']!r} is not a sense"] += 1
        elif row["itemid"] not in splits:
            dropped["in no split"] += 1
        else:
            # The arguments come with context: the relation joins the two sentences at the gap.
            arg1, arg2 = _sentences(row["arg1_rawtext"])[-1], _sentences(row["arg2_rawtext"])[0]
            yield Pair(
                doc_id=row["datasource"],
                arg1=arg1,
                arg2=arg2,
                kind="Implicit",
                senses=tuple(filter(None, found)),
                split=splits[row["itemid"]],
                corpus="discogem",
                genre=row["genre"],
                adjacent=True,
                source={"itemid": row["itemid"]},
            )


def _sentences(text: str) -> list[str]:
    cuts = [0, *sentence_starts(straighten(text), 0, len(text)), len(text)]
    pieces = [text[start:end].strip() for start, end in pairwise(cuts)]
    return [piece for piece in pieces if any(map(str.isalpha, piece))] or [text]


def _rows(folder: Path, name: str, columns: str) -> Iterator[tuple[str, dict[str, str]]]:
    path = files_in(folder, f"DiscoGeMcorpus_{name}.csv")[0]
    for row in read_rows(path, "csv", columns.split()):
        values = {column.lower(): (value or "").strip() for column, value in row.values.items()}
        if problem := row.problem or next(
            (f"no {c}. Use DiscoGeM 1.0." for c in columns.split() if not values.get(c)), None
        ):
            raise CorpusError(f"{path}, {row.where}: {problem}")
        yield f"{path}, {row.where}", values

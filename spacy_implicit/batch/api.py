"""The command line's records, from Python."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from ..errors import InputError
from ..tables import Row
from .chunks import grouped
from .documents import Columns, from_rows
from .labeller import Labelled, Labeller, PipelineOptions
from .results import Results, Selection


def label_texts(
    data: Any,
    *,
    text_col: str | None = None,
    id_col: str | None = None,
    keep: Sequence[str] = (),
    pairs: bool = False,
    kinds: Sequence[str] = (),
    senses: Sequence[str] = (),
    min_score: float = 0.0,
    fields: Sequence[str] = (),
    **pipeline: Any,
) -> list[dict[str, Any]]:
    """The rows that `spacy-implicit label` writes, ready for `pandas.DataFrame`.

    `data` is a DataFrame, or strings, or dicts. Further keywords are `model`, `pipeline`,
    `within_paragraphs` and `threads`. A row that cannot be labelled raises.
    """
    columns = Columns(text_col, id_col, _several(keep), pairs)
    labeller = Labeller(PipelineOptions(**pipeline))
    selection = Selection(_several(kinds), _several(senses), min_score, _several(fields))
    results = Results(selection, columns, labeller.component.labels)
    return [row for result in _labelled(data, columns, labeller) for row in results.rows(result)]


def summarize_texts(
    data: Any,
    *,
    text_col: str | None = None,
    id_col: str | None = None,
    keep: Sequence[str] = (),
    **pipeline: Any,
) -> list[dict[str, Any]]:
    """The rows that `--summary` writes: one for each document."""
    columns = Columns(text_col, id_col, _several(keep))
    labeller = Labeller(PipelineOptions(**pipeline))
    results = Results(Selection(), columns, labeller.component.labels)
    return [results.summary(result) for result in _labelled(data, columns, labeller)]


def _several(names: Sequence[str]) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names)


def _rows(data: Any, columns: Columns) -> Iterable[Mapping[str, Any]]:
    if hasattr(data, "notna"):  # pandas, whose missing values come in several kinds
        data = data.astype(object).where(data.notna(), None)
        data = data.rename(columns=str).to_dict("records") if data.ndim == 2 else data
    for item in [data] if isinstance(data, str | Mapping) else data:
        if isinstance(item, Mapping):
            yield item
        elif columns.pairs and isinstance(item, list | tuple) and len(item) == 2:
            yield {"arg1": item[0], "arg2": item[1]}
        else:
            yield {columns.text or "text": item}


def _labelled(data: Any, columns: Columns, labeller: Labeller) -> Iterator[Labelled]:
    rows = (
        Row(f"row {number}", dict(values)) for number, values in enumerate(_rows(data, columns), 1)
    )
    for documents in grouped(from_rows(rows, columns, "The data")):
        with labeller.forgetting():
            results = labeller.label(documents)
        for result in results:
            if result.problem:
                raise InputError(result.document.located(result.problem))
            yield result

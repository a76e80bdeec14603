"""Annotated pairs, and synthetic ones, to a `Model`."""

import io
import json
import logging
import random
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from ..corpora.selection import as_leaves, implicit_pairs, one_per_gap
from ..corpora.splits import assign_splits
from ..errors import CorpusError, InputError, ModelError
from ..files import fingerprint
from ..learning.aso import ASOClassifier
from ..learning.encoder import ENCODER_FILES, load_encoder
from ..learning.solver import Array
from ..linguistics import syntax
from ..linguistics.features import ENCODER, FEATURE_SETS
from ..linguistics.lexicons import VERB_CLASS_FILE, read_polarity
from ..pipeline import storage
from ..pipeline.model import Head, Model
from ..pipeline.rows import RowSpace
from ..records import Pair
from ..senses import KINDS, covers, level
from . import decoding
from .heads import ALPHAS, Fitted, Task, fit_head, held_out_folds
from .table import Table
from .vectors import CachedEncoder

logger = logging.getLogger(__name__)

MIN_PAIRS = 10
MIN_CONNECTIVE_COUNT = 20
# With fewer annotated pairs, an auxiliary problem on them would teach Θ their noise.
MIN_TASK_PAIRS = 1000
# The few cues that tell kinds apart are penalised this many times less, squared.
CUE_BOOST = 8.0


@dataclass(frozen=True)
class Settings:
    features: str = "full"
    # The model whose encoder, shared structure and weights to start from; or just an encoder.
    base: str | None = "fast"
    encoder: str | None = None
    polarity_lexicon: str | None = None
    sharing: float = 0.8
    n_components: int = 16
    loss: str = "log_loss"
    alpha: float | None = None  # None: chosen on held-out training documents
    max_auxiliary: int = 20_000
    # A label is chosen by its probability over its class's frequency to this power.
    balance: float = 0.3
    # The probability of its best level-2 sense is added, times this.
    sense_weight: float = 0.0
    seed: int = 0

    def __post_init__(self) -> None:
        if self.features not in FEATURE_SETS:
            raise InputError(
                f"Unknown features {self.features!r}. Use one of: {', '.join(FEATURE_SETS)}."
            )
        if not 0 <= self.sharing <= 1 or (self.alpha is not None and not self.alpha > 0):
            raise InputError("Give a sharing from 0 to 1, and an alpha above 0.")
        if not (0 <= self.balance <= 1 and 0 <= self.sense_weight <= 100):
            raise InputError("Give a balance from 0 to 1, and a sense weight from 0 to 100.")


def fit(
    pairs: Iterable[Pair], synthetic: Iterable[Pair], settings: Settings, cache: Path | None = None
) -> Model:
    """Learn from the pairs' train split. `cache` is a folder that keeps the encoder's vectors."""
    pairs = assign_splits(pairs)
    train = [pair for pair in pairs if pair.split == "train"]
    reserved = {pair.doc_id for pair in pairs} - {pair.doc_id for pair in train}
    usable = (pair for pair in synthetic if pair.senses and pair.doc_id not in reserved)
    model = _Fitting(
        train, sample(usable, settings.max_auxiliary, settings.seed), settings, cache
    ).model()
    # What is returned is exactly what a saved copy would be.
    return storage.from_files(storage.to_files(model), "just trained")


def sample(pairs: Iterable[Pair], size: int, seed: int) -> list[Pair]:
    """A uniform sample from a stream, by reservoir."""
    chooser, kept = random.Random(seed), []
    for i, pair in enumerate(pairs):
        if i < size:
            kept.append(pair)
        elif (slot := chooser.randrange(i + 1)) < size:
            kept[slot] = pair
    return kept


class _Fitting:
    def __init__(
        self, train: list[Pair], synthetic: list[Pair], settings: Settings, cache: Path | None
    ) -> None:
        self.train, self.settings = train, settings
        self.groups = FEATURE_SETS[settings.features]
        main = _main_pairs(train)
        from_base = ENCODER in self.groups and settings.base and not settings.encoder
        self.base = storage.load_model(settings.base) if from_base and settings.base else None
        # Some of the pairs' digests, to tell later whether a corpus is one that this model has
        # seen.
        self.marks = {mark for pair in main if (mark := fingerprint(repr(pair.texts))[:8]) < "08"}
        if self.base and 2 * len(self.marks & set(self.base.card["marks"])) > len(self.marks):
            logger.info("%s was trained on these pairs, so only its encoder is used", settings.base)
            self.base = None
        self.marks |= set(self.base.card["marks"] if self.base else ())
        self.encoder_files = self._encoder_files()
        described = json.loads(self.encoder_files.get("encoder.json", "{}"))
        self.tuned_on = set(described.get("tuned_on", ()))
        inherited = self.base and settings.polarity_lexicon is None
        self.lexicon = (
            self.base.polarity
            if self.base and inherited
            else read_polarity(settings.polarity_lexicon)
        )

        encoder = load_encoder(self.encoder_files) if self.encoder_files else None
        if encoder and cache:
            encoder = CachedEncoder(encoder, self.encoder_files, cache)
        logger.info("Reading %d implicit and %d synthetic pairs", len(main), len(synthetic))
        self.main, self.gaps, self.synthetic = (
            Table.read(part, [*self.groups, "cues"], self.lexicon, encoder)
            for part in (main, one_per_gap(train), synthetic)
        )
        space = RowSpace.for_vectors(self.main.vectors, standardise=described.get("type") == "hub")
        self.space = (self.base.space if self.base else space).extended(
            self.main.features + self.gaps.features
        )

    def _encoder_files(self) -> dict[str, bytes]:
        if ENCODER not in self.groups:
            return {}
        name = self.settings.encoder or self.settings.base
        files = (
            self.base.encoder_files
            if self.base
            else storage.read_files(storage.model_folder(name or ""), ENCODER_FILES)
        )
        if "encoder.json" not in files:
            raise ModelError(f"{name} has no encoder. Start from 'fast', or use --features words.")
        return files

    def model(self) -> Model:
        sense = self._sense_head()
        heads = {"sense": sense.head}
        gaps = self.gaps
        others = np.array([pair.kind != "Explicit" for pair in gaps.pairs], bool)
        candidates = np.array([found is not None for found in gaps.connectives], bool)
        for name, head in (
            ("kind", self._kind_head("kind", others, lambda kind: kind)),
            (
                "explicit",
                self._kind_head(
                    "explicit", candidates, lambda k: k if k == "Explicit" else "Other"
                ),
            ),
            ("connective", self._connective_head()),
        ):
            if head := head or self._inherited(name):
                heads[name] = head
        finer = self._inherited("finer") or self._inherited("sense")
        if finer and not set(sense.head.labels) <= set(finer.labels):
            heads["finer"] = finer
        rules = decoding.count(
            self.train, self.main.pairs, gaps, sense.head.labels, self.settings.balance, self.base
        )
        model = Model(
            self.space,
            heads,
            replace(
                rules,
                sense_weight=self.settings.sense_weight,
                label_power=round(sense.label_power, 4),
            ),
            sense.theta,
            self.lexicon,
            self.encoder_files,
            self._card(sense),
        )
        return replace(model, decoding=decoding.calibrated(model, gaps, self.tuned_on))

    @cached_property
    def _mined(self) -> Any:
        return self.synthetic.matrix(self.space, self.groups)

    def _padded(self, weights: Array) -> Array:
        """A base model's weights, with zeros for the features that are new."""
        return np.pad(weights, [(0, len(self.space.column_groups) - len(weights)), (0, 0)])

    def _inherited(self, name: str) -> Head | None:
        head = self.base.heads.get(name) if self.base else None
        return head and replace(head, weights=self._padded(head.weights))

    def _readout(self, name: str) -> Head | None:
        """The head that the encoder was trained through.

        It is the better start: the encoder has seen most annotated pairs, so their vectors look
        too clear, and a head fitted to them alone does worse on new text.
        """
        if "readout.npz" not in self.encoder_files:
            return None
        with np.load(io.BytesIO(self.encoder_files["readout.npz"])) as stored:
            senses, weights = (
                stored["senses"].tolist(),
                (stored["weight"] / self.space.vector_scale).T,
            )
        kinds = {kind: len(senses) + i for i, kind in enumerate(KINDS)}
        columns = {
            "sense": {sense: i for i, sense in enumerate(senses)},
            "kind": kinds,
            "explicit": {"Explicit": kinds["Explicit"], "Other": kinds["Implicit"]},
        }[name]
        own = weights[:, list(columns.values())]
        return Head(
            list(columns), self._padded(own - own.mean(1, keepdims=True)), np.zeros(len(columns))
        )

    def _prior(self, name: str) -> Callable[[str], Array] | None:
        """A class starts from an earlier head's classes at or under it, weighted by frequency."""
        head = self._inherited(name) or self._readout(name)
        if head is None or self.settings.loss != "log_loss":
            return None

        def weights(label: str) -> Array:
            shares = np.exp(head.bias) * [covers(label, own) for own in head.labels]
            return np.asarray(head.weights @ shares / (shares.sum() or 1))

        return weights

    def _sense_head(self) -> Fitted:
        settings, pairs = self.settings, self.main.pairs
        rows = self.main.matrix(self.space, self.groups)
        task = Task(rows, [pair.senses for pair in pairs], held_out_folds(pairs, self.tuned_on))
        task.prior = self._prior("sense")
        if self.base:
            task.theta = self._padded(self.base.theta.T).T
        if self.synthetic.pairs or not self.base:
            task.auxiliary = self._auxiliary(rows)
        # The paper's three small groups share one subspace; the encoder and the words have their
        # own.
        blocks = [
            group if group in (ENCODER, "words") else "named" for group in self.space.column_groups
        ]
        estimator = ASOClassifier(
            settings.n_components,
            sharing=settings.sharing,
            loss=settings.loss,
            feature_groups=blocks,
            max_iter=10,
        )
        logger.info("Fitting %d senses", len(task.classes))
        fitted = fit_head(task, estimator, [settings.alpha] if settings.alpha else ALPHAS)
        if settings.sharing and not len(fitted.theta):
            logger.info("Nothing was shared by ASO: it needs --auxiliary pairs from 'mine'")
        return fitted

    def _auxiliary(self, rows: Any) -> Callable[[Array], list[tuple[Any, Any]]]:
        """A problem for each source's connectives, for each corpus and for each level of sense."""
        mined, made = self._mined, self.synthetic.pairs
        main = self.main.pairs
        tasks = _annotated_tasks(main)

        def problems(mask: Array) -> list[tuple[Any, Any]]:
            held_out = {pair.doc_id for pair, used in zip(main, mask, strict=True) if not used}
            found = [
                labelled_rows(
                    mined,
                    [
                        p.connective if p.corpus == source and p.doc_id not in held_out else None
                        for p in made
                    ],
                    MIN_CONNECTIVE_COUNT,
                )
                for source in sorted({str(pair.corpus) for pair in made})
            ]
            found += [labelled_rows(rows, np.where(mask, labels, "").tolist()) for labels in tasks]
            return [problem for problem in found if len(set(problem[1])) > 1]

        return problems

    def _kind_head(self, name: str, mask: Array, label: Callable[[str], str]) -> Head | None:
        pairs = [pair for pair, used in zip(self.gaps.pairs, mask, strict=True) if used]
        labels = [[label(pair.kind)] for pair in pairs]
        if sum(n >= MIN_PAIRS for n in Counter(row[0] for row in labels).values()) < 2:
            return None
        boost = np.where(np.array(self.space.column_groups) == "cues", CUE_BOOST, 1)
        rows = self.gaps.matrix(self.space)[mask].multiply(boost).tocsr()
        prior = self._prior(name)
        task = Task(
            rows,
            labels,
            held_out_folds(pairs, self.tuned_on),
            prior=prior and (lambda c: prior(c) / boost),
        )
        head = fit_head(task, ASOClassifier(sharing=0, loss="log_loss")).head
        return replace(head, weights=head.weights * boost[:, None])

    def _connective_head(self) -> Head | None:
        names = [pair.connective if pair.corpus == "raw" else None for pair in self.synthetic.pairs]
        rows, labels = labelled_rows(self._mined, names, MIN_CONNECTIVE_COUNT)
        if len(set(labels)) < 2:
            return None
        task = Task(rows, [[label] for label in labels], [])
        return fit_head(task, ASOClassifier(sharing=0, loss="log_loss"), [0.01]).head

    def _card(self, sense: Fitted) -> dict[str, Any]:
        settings = {
            **asdict(self.settings),
            "alpha": sense.alpha,
            "sharing": self.settings.sharing if len(sense.theta) else 0.0,
            "base": self.settings.base if self.base else None,
        }
        for key in ("base", "encoder", "polarity_lexicon"):
            settings[key] = settings[key] and Path(settings[key]).name
        return {
            "settings": settings,
            "implicit_pairs": dict(Counter(str(pair.corpus) for pair in self.main.pairs)),
            "pairs_by_sense": dict(
                sorted(Counter(s for p in self.main.pairs for s in p.senses).items())
            ),
            "pairs_by_kind": dict(Counter(pair.kind for pair in self.gaps.pairs)),
            "synthetic_pairs": dict(Counter(str(pair.corpus) for pair in self.synthetic.pairs)),
            "calibration_pairs": sense.held_out,
            "marks": sorted(self.marks),
            "tables": {
                "polarity": f"{self.lexicon.name} ({fingerprint(self.lexicon.to_text())})",
                "verb_classes": fingerprint(VERB_CLASS_FILE),
                "tagger": fingerprint(syntax.FOLDER / "tagger" / "model"),
            },
            "versions": {
                name: version(name)
                for name in ("spacy-implicit", "spacy", "scikit-learn", "onnxruntime")
            },
        }


def _main_pairs(train: list[Pair]) -> list[Pair]:
    pairs = implicit_pairs(train, altlex=True)
    classes = as_leaves(pair.senses for pair in pairs)
    mapped = [
        replace(p, senses=tuple(dict.fromkeys(classes[s] for s in p.senses if s in classes)))
        for p in pairs
    ]
    main = [pair for pair in mapped if pair.senses]
    if len(main) < len(pairs):
        logger.info(
            "Left out %d pairs whose sense stops above the others' level", len(pairs) - len(main)
        )
    if len(main) < MIN_PAIRS or len(set(classes.values())) < 2:
        raise CorpusError(
            f"The train split has {len(main)} implicit pairs in {len(set(classes.values()))} "
            f"senses. Give at least {MIN_PAIRS} pairs in two senses."
        )
    return main


def _annotated_tasks(pairs: list[Pair]) -> list[tuple[str, ...]]:
    """Labels for each level of sense and each corpus, where that is not just the main problem."""
    senses, corpora = tuple(p.senses[0] for p in pairs), sorted({str(p.corpus) for p in pairs})
    tasks = [tuple(level(sense, depth) for sense in senses) for depth in (1, 2)]
    tasks += [tuple(p.senses[0] * (str(p.corpus) == name) for p in pairs) for name in corpora]
    return [
        labels
        for labels in dict.fromkeys(tasks)
        if labels != senses and sum(map(bool, labels)) >= MIN_TASK_PAIRS
    ]


def labelled_rows(rows: Any, labels: Sequence[str | None], least: int = 1) -> tuple[Any, list[str]]:
    """The rows whose label occurs at least `least` times, and those labels."""
    counts = Counter(labels)
    kept = {i: label for i, label in enumerate(labels) if label and counts[label] >= least}
    return rows[list(kept)], list(kept.values())

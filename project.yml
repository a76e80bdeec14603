title: "spacy-implicit"
description: >
  Trains, scores and packages a model of implicit discourse relations, and reproduces the study of
  Lan, Xu and Niu (2013). Overrides need the folder first:
  `spacy project run all . --vars.data=DIR`. See docs/training.md.

vars:
  # A folder with gum/, discogem/ and raw/. What assets/ lacks is fetched from its public address.
  data: "assets"
  # Any running prose that `spacy-implicit label` can read.
  raw: "${vars.data}/raw"
  nltk_data: "assets/nltk_data"
  seed: 0
  # Where `all` gets its encoder, and where it puts its model.
  encoder: "spacy_implicit/data/fast"
  model: "training/model"
  max_auxiliary: 20000
  # How a label is picked in a close call. Chosen on dev, for the bundled encoders.
  balance: 0.1
  sense_weight: 1.0
  name: "implicit_relations"
  version: "0.1.0"
  build: "sdist"
  # The corpus for `paper`. A PDTB is split by the paper's sections.
  corpus: "${vars.data}/gum"
  format: "gum"
  corpus_raw: ""
  sections: ""
  polarity_lexicon: ""
  # For `encoder` and `accurate`.
  teacher: "FacebookAI/roberta-base"
  teacher_layers: "8,10"
  large: "FacebookAI/roberta-large"
  large_layers: "16,20"
  student: "sentence-transformers/all-MiniLM-L6-v2"
  pairs: 520000
  epochs: 0.9
  narrow_epochs: 1.4
  widths: "512,384"
  # For `tables`.
  tables: "spacy_implicit/data"
  tagger_steps: 3000
  peer: ""

directories: ["assets", "corpus", "training", "metrics", "packages"]

workflows:
  all: [assets, convert, mine, train, evaluate, package]
  paper: [paper-assets, paper-convert, paper-mine, paper-features, paper-full]
  encoder: [assets, convert, unlabelled, teacher, student]
  accurate: [assets, convert, mine, teacher, large, accurate-encoder, accurate-train]
  tables: [tables-assets, lexicons, treebank, tagger, syntax]

commands:
  - name: assets
    help: "Fetch and verify the data that is not already there"
    script:
      - >-
        python -m spacy_implicit build assets
        --folder assets "${vars.data}/gum" "${vars.data}/discogem" "${vars.raw}"

  - name: convert
    help: "Convert GUM with GDTB, and DiscoGeM"
    script:
      - >-
        python -m spacy_implicit convert "${vars.data}/gum" --format gum
        --output corpus/gdtb.jsonl --texts corpus/gum-texts.jsonl --overwrite
      - >-
        python -m spacy_implicit convert "${vars.data}/discogem" --format discogem
        --output corpus/discogem.jsonl --overwrite
    deps:
      - "${vars.data}/gum"
      - "${vars.data}/discogem"
      - "spacy_implicit/corpora"
      - "spacy_implicit/linguistics"
      - "spacy_implicit/senses.py"
    outputs:
      - "corpus/gdtb.jsonl"
      - "corpus/discogem.jsonl"
      - "corpus/gum-texts.jsonl"

  - name: mine
    help: "Make synthetic pairs from GDTB's explicit relations and from raw text"
    script:
      - >-
        python -m spacy_implicit mine "${vars.raw}" --corpus corpus/gdtb.jsonl
        --corpus corpus/discogem.jsonl --check corpus/gum-texts.jsonl
        --output corpus/synthetic.jsonl --overwrite
    deps:
      - "${vars.raw}"
      - "corpus/gdtb.jsonl"
      - "corpus/discogem.jsonl"
      - "spacy_implicit/linguistics"
      - "spacy_implicit/training/mining.py"
    outputs:
      - "corpus/synthetic.jsonl"

  - name: train
    help: "Fit the heads by ASO over the encoder and the paper's features"
    script:
      - >-
        python -m spacy_implicit train corpus/gdtb.jsonl corpus/discogem.jsonl
        --auxiliary corpus/synthetic.jsonl --max-auxiliary ${vars.max_auxiliary}
        --encoder "${vars.encoder}" --polarity-lexicon "${vars.polarity_lexicon}"
        --balance ${vars.balance} --sense-weight ${vars.sense_weight}
        --seed ${vars.seed} --output "${vars.model}" --overwrite
    deps:
      - "corpus/gdtb.jsonl"
      - "corpus/discogem.jsonl"
      - "corpus/synthetic.jsonl"
      - "spacy_implicit/learning"
      - "spacy_implicit/linguistics"
      - "spacy_implicit/pipeline"
      - "spacy_implicit/training"
      - "spacy_implicit/data/lexicons"
      - "spacy_implicit/data/syntax"
      - "${vars.encoder}"
    outputs:
      - "${vars.model}"

  - name: evaluate
    help: "Score the model on the dev and test splits"
    script:
      - >-
        python -m spacy_implicit evaluate corpus/gdtb.jsonl corpus/discogem.jsonl
        --model "${vars.model}" --texts corpus/gum-texts.jsonl --split dev --output metrics/dev
        --overwrite
      - >-
        python -m spacy_implicit evaluate corpus/gdtb.jsonl --model "${vars.model}"
        --texts corpus/gum-texts.jsonl --split test --output metrics/test --overwrite
    deps:
      - "corpus/gdtb.jsonl"
      - "corpus/discogem.jsonl"
      - "${vars.model}"
      - "spacy_implicit/reports"
    outputs:
      - "metrics/dev"
      - "metrics/test"

  - name: package
    help: "Wrap the model as an installable spaCy pipeline"
    script:
      - >-
        python -m spacy assemble spacy_implicit/configs/relations.cfg training/pipeline
        --paths.model "${vars.model}"
      - >-
        python -m spacy package training/pipeline packages --name ${vars.name}
        --version ${vars.version} --build ${vars.build} --force
    deps:
      - "${vars.model}"
      - "spacy_implicit/configs/relations.cfg"
    outputs:
      - "packages/en_${vars.name}-${vars.version}"

  - name: paper-assets
    help: "Fetch the study's data, unless it is already there"
    script:
      - >-
        python -m spacy_implicit build assets --folder assets "${vars.corpus}" "${vars.raw}"

  - name: paper-convert
    help: "Convert the study's corpus"
    script:
      - >-
        python -m spacy_implicit convert "${vars.corpus}" --format ${vars.format}
        --raw "${vars.corpus_raw}" --sections "${vars.sections}" --output corpus/paper.jsonl
        --overwrite
    deps:
      - "${vars.corpus}"
      - "spacy_implicit/corpora"
      - "spacy_implicit/senses.py"
    outputs:
      - "corpus/paper.jsonl"

  - name: paper-mine
    help: "Make the study's exp and raw data"
    script:
      - >-
        python -m spacy_implicit mine "${vars.raw}" --corpus corpus/paper.jsonl
        --output corpus/paper-synthetic.jsonl --overwrite
    deps:
      - "${vars.raw}"
      - "corpus/paper.jsonl"
      - "spacy_implicit/linguistics"
      - "spacy_implicit/training/mining.py"
    outputs:
      - "corpus/paper-synthetic.jsonl"

  - name: paper-features
    help: "Run the study with the paper's three feature types"
    script:
      - >-
        python -m spacy_implicit experiment corpus/paper.jsonl
        --auxiliary corpus/paper-synthetic.jsonl --features paper
        --polarity-lexicon "${vars.polarity_lexicon}" --seed ${vars.seed}
        --output metrics/paper-features --overwrite
    deps:
      - "corpus/paper.jsonl"
      - "corpus/paper-synthetic.jsonl"
      - "spacy_implicit/study"
      - "spacy_implicit/learning"
      - "spacy_implicit/linguistics"
    outputs:
      - "metrics/paper-features"

  - name: paper-full
    help: "Run the study with the encoder too"
    script:
      - >-
        python -m spacy_implicit experiment corpus/paper.jsonl
        --auxiliary corpus/paper-synthetic.jsonl --features full
        --polarity-lexicon "${vars.polarity_lexicon}" --seed ${vars.seed}
        --output metrics/paper-full --overwrite
    deps:
      - "corpus/paper.jsonl"
      - "corpus/paper-synthetic.jsonl"
      - "spacy_implicit/study"
      - "spacy_implicit/learning"
      - "spacy_implicit/linguistics"
      - "spacy_implicit/data/fast/pair.onnx"
    outputs:
      - "metrics/paper-full"

  - name: unlabelled
    help: "List the adjacent pairs of the raw text and of GUM's train split, for distillation"
    script:
      - >-
        python -m spacy_implicit mine "${vars.raw}" corpus/gum-texts.jsonl
        --corpus corpus/gdtb.jsonl --corpus corpus/discogem.jsonl --unmarked
        --output corpus/unlabelled.jsonl --overwrite
    deps:
      - "${vars.raw}"
      - "corpus/gdtb.jsonl"
      - "corpus/discogem.jsonl"
      - "spacy_implicit/linguistics"
      - "spacy_implicit/training/mining.py"
    outputs:
      - "corpus/unlabelled.jsonl"

  - name: teacher
    help: "Tune the teacher"
    script:
      - >-
        python -m spacy_implicit build teacher corpus/gdtb.jsonl corpus/discogem.jsonl
        --name "${vars.teacher}" --layers ${vars.teacher_layers} --seed ${vars.seed}
        --output training/teacher
    deps:
      - "corpus/gdtb.jsonl"
      - "corpus/discogem.jsonl"
      - "spacy_implicit/distilling/teacher.py"
      - "spacy_implicit/distilling/targets.py"
      - "spacy_implicit/learning/hub_encoder.py"
    outputs:
      - "training/teacher"

  - name: student
    help: "Distil the teacher into training/encoder. After a stop, run it again"
    script:
      - >-
        python -m spacy_implicit build student corpus/gdtb.jsonl corpus/discogem.jsonl
        --teacher training/teacher --unlabelled corpus/unlabelled.jsonl --name "${vars.student}"
        --pairs ${vars.pairs} --epochs ${vars.epochs} --seed ${vars.seed}
        --narrow-epochs ${vars.narrow_epochs} --widths ${vars.widths}
        --cache training/distillation --output training/encoder
    deps:
      - "training/teacher"
      - "corpus/unlabelled.jsonl"
      - "spacy_implicit/distilling"
    outputs:
      - "training/encoder"

  - name: large
    help: "Tune the accurate model's large encoder"
    script:
      - >-
        python -m spacy_implicit build teacher corpus/gdtb.jsonl corpus/discogem.jsonl
        --name "${vars.large}" --layers ${vars.large_layers} --seed ${vars.seed}
        --output training/large
    deps:
      - "corpus/gdtb.jsonl"
      - "corpus/discogem.jsonl"
      - "spacy_implicit/distilling/teacher.py"
      - "spacy_implicit/distilling/targets.py"
      - "spacy_implicit/learning/hub_encoder.py"
    outputs:
      - "training/large"

  - name: accurate-encoder
    help: "Join the large encoder and the teacher"
    script:
      - >-
        python -m spacy_implicit build join training/large training/teacher
        --output training/accurate-encoder
    deps:
      - "training/large"
      - "training/teacher"
      - "spacy_implicit/distilling/joining.py"
    outputs:
      - "training/accurate-encoder"

  - name: accurate-train
    help: "Fit the accurate model's heads"
    script:
      - >-
        python -m spacy_implicit train corpus/gdtb.jsonl corpus/discogem.jsonl
        --auxiliary corpus/synthetic.jsonl --max-auxiliary 2000
        --encoder training/accurate-encoder --cache training/vectors --seed ${vars.seed}
        --balance ${vars.balance} --sense-weight ${vars.sense_weight}
        --output training/accurate --overwrite
    deps:
      - "corpus/gdtb.jsonl"
      - "corpus/discogem.jsonl"
      - "corpus/synthetic.jsonl"
      - "training/accurate-encoder"
      - "spacy_implicit/learning"
      - "spacy_implicit/linguistics"
      - "spacy_implicit/pipeline"
      - "spacy_implicit/training"
      - "spacy_implicit/data/lexicons"
      - "spacy_implicit/data/syntax"
    outputs:
      - "training/accurate"

  - name: tables-assets
    help: "Fetch GUM and the word lists, unless they are already there"
    script:
      - >-
        python -m spacy_implicit build assets
        --folder assets "${vars.data}/gum" "${vars.nltk_data}"

  - name: lexicons
    help: "Compile the bundled polarity and verb class tables"
    script:
      - >-
        python -m spacy_implicit build lexicons --nltk-data "${vars.nltk_data}"
        --output "${vars.tables}/lexicons"
    deps:
      - "spacy_implicit/training/wordlists.py"
    outputs:
      - "${vars.tables}/lexicons"

  - name: treebank
    help: "Write GUM's tags and sentences as Docs"
    script:
      - >-
        python -m spacy_implicit build treebank --gum "${vars.data}/gum"
        --nltk-data "${vars.nltk_data}" --output corpus/treebank
    deps:
      - "${vars.data}/gum"
      - "spacy_implicit/training/tagger.py"
    outputs:
      - "corpus/treebank"

  - name: tagger
    help: "Train the tagger and the senter"
    script:
      - >-
        python -m spacy init fill-config spacy_implicit/configs/tagger.cfg training/tagger.cfg
      - >-
        python -m spacy train training/tagger.cfg --output training/tagger
        --paths.train corpus/treebank/train.spacy --paths.dev corpus/treebank/dev.spacy
        --system.seed ${vars.seed} --training.max_steps ${vars.tagger_steps}
    deps:
      - "corpus/treebank"
      - "spacy_implicit/configs/tagger.cfg"
    outputs:
      - "training/tagger/model-best"

  - name: syntax
    help: "Add verb lemmas to make the bundled pipeline, and score it"
    script:
      - >-
        python -m spacy_implicit build syntax --trained training/tagger/model-best
        --nltk-data "${vars.nltk_data}" --gum "${vars.data}/gum" --peer "${vars.peer}"
        --output "${vars.tables}/syntax"
    deps:
      - "training/tagger/model-best"
      - "spacy_implicit/training/tagger.py"
      - "spacy_implicit/training/wordlists.py"
    outputs:
      - "${vars.tables}/syntax"

import ast
from pathlib import Path

import spacy_implicit

# A module imports only from its own layer and from those before it.
LAYERS = (
    "errors terminal grouping senses records files tables learning linguistics corpora "
    "pipeline training "
    "distilling reports study extensions components factories batch __version__ __init__ cli "
    "__main__"
).split()


def test_imports_point_one_way():
    root = Path(spacy_implicit.__file__).parent
    wrong = []
    for path in root.rglob("*.py"):
        parts = path.relative_to(root).with_suffix("").parts
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.level == len(parts):
                layer = (node.module or node.names[0].name).partition(".")[0]
                if LAYERS.index(layer) > LAYERS.index(parts[0]):
                    wrong.append((parts, layer))
    assert wrong == []

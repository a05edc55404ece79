import ast
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_no_two_classes_in_the_package_share_a_name():
    files = [
        path
        for folder in ("catalog", "fitting", "ingest", "sql", "warehouse")
        for path in (ROOT / folder).rglob("*.py")
    ]
    nodes = (node for path in files for node in ast.parse(path.read_text("utf-8")).body)
    counts = Counter(node.name for node in nodes if isinstance(node, ast.ClassDef))
    assert len(counts) > 100
    assert [name for name, count in counts.items() if count > 1] == []

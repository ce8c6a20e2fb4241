"""A package imports only from those above it in docs/architecture.md."""

import ast
import re
from pathlib import Path

ROOT = Path(__file__).parents[1]
PACKAGE = ROOT / "src" / "askfacts"
MODULES = [path for path in PACKAGE.rglob("*.py") if path != PACKAGE / "__init__.py"]


def layers():
    """The names in the first column of the page's table, from the top."""
    page = (ROOT / "docs" / "architecture.md").read_text("utf-8")
    cells = re.findall(r"(?m)^\| (`[^|]*`) \|", page)
    return [name for cell in cells for name in re.findall(r"`(\w+)", cell)]


def layer_of(path):
    return path.relative_to(PACKAGE).parts[0].removesuffix(".py")


def imports(path):
    """The dotted name of everything imported, also inside functions and for type checking."""
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            start = path.relative_to(PACKAGE.parent).parts[: -node.level] if node.level else ()
            module = node.module.split(".") if node.module else []
            yield from ([*start, *module, alias.name] for alias in node.names)


def test_the_page_lists_every_package():
    assert set(layers()) == set(map(layer_of, MODULES))


def test_imports_point_up_the_table():
    order = layers()
    wrong = [
        f"{path.relative_to(PACKAGE)} imports {'.'.join(name)}"
        for path in MODULES
        for name in imports(path)
        if name[0] == "askfacts"
        and "".join(name[1:2]) not in order[: order.index(layer_of(path)) + 1]
    ]
    assert wrong == []


def test_only_learning_needs_torch():
    users = {layer_of(path) for path in MODULES if any(n[0] == "torch" for n in imports(path))}
    assert users <= {"learn"}


def test_the_package_loads_no_pickles():
    imported = {name[0] for path in MODULES for name in imports(path)}
    assert "numpy" in imported
    assert not imported & {"training", "pickle", "marshal", "shelve"}

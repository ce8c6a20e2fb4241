import json
from pathlib import Path
from typing import NamedTuple

import pytest

from askfacts.cli import main

SHARED = Path(__file__).resolve().parents[2] / "shared"

SHOP = {
    "suppliers.csv": """\
supplier_id,name,country
1,Harbour Foods,Norway
2,Green Valley,Kenya
3,Alpine Dairy,Austria
""",
    "products.csv": """\
product_id,name,supplier_id,price
101,Smoked Salmon,1,24.5
102,Pickled Herring,1,7
103,Black Tea,2,4.25
104,Mountain Cheese,3,16
105,Roast Coffee,2,11
""",
}


@pytest.fixture(scope="session")
def shared():
    """The folder of public data beside the checkout. Only tests that read it may skip."""
    if not SHARED.is_dir():
        pytest.skip("no public data beside the checkout")
    return SHARED


@pytest.fixture
def shop(tmp_path):
    """A folder of two small linked tables."""
    folder = tmp_path.resolve() / "shop"
    folder.mkdir()
    for name, text in SHOP.items():
        (folder / name).write_text(text, "utf-8")
    return folder


class Ran(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        return [json.loads(line) for line in self.out.split("\n") if line]


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """Run the command in this process, in a temporary folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("ASKFACTS_DB", raising=False)

    def run(*arguments):
        status = 0
        try:
            main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code
        return Ran(status, *capsys.readouterr())

    return run

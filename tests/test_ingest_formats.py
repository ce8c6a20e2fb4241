"""The same tables give the same answers, whichever format they were saved in."""

import json
import sqlite3
from contextlib import closing
from datetime import date

import pandas
import pytest

from askfacts import Memory

TABLES = {
    "suppliers": {
        "supplier_id": [1, 2, 3],
        "name": ["Harbour Foods", "Green Valley", "Alpine Dairy"],
        "country": ["Norway", "Kenya", "Austria"],
        "postcode": ["0230", "00100", "6020"],
    },
    "products": {
        "product_id": [101, 102, 103, 104],
        "name": ["Smoked Salmon", "Pickled Herring", "Black Tea", "Mountain Cheese"],
        "supplier_id": [1, 1, 2, 3],
        "price": [24.5, 7, 4.25, None],
        "launch_date": [date(2021, 3, 4), date(2019, 11, 30), date(2020, 1, 2), date(2022, 7, 15)],
    },
}
ANSWERS = {
    "What is the price of Black Tea?": [4.25],
    "What is the country of Green Valley?": ["Kenya"],
    "What is the postcode of Harbour Foods?": ["0230"],
    "What is the launch date of Smoked Salmon?": ["2021-03-04"],
    "Who is the supplier of Mountain Cheese?": ["Alpine Dairy"],
    "How many products are there?": [4],
}


def save(folder, ending):
    frames = {name: pandas.DataFrame(columns) for name, columns in TABLES.items()}
    if ending == "xlsx":
        with pandas.ExcelWriter(folder / "shop.xlsx") as book:
            for name, frame in frames.items():
                frame.to_excel(book, sheet_name=name, index=False)
        return
    for name, frame in frames.items():
        path = folder / f"{name}.{ending}"
        if ending == "csv":
            frame.to_csv(path, index=False)
        elif ending == "parquet":
            frame.to_parquet(path, index=False)
        elif ending == "json":
            rows = zip(*TABLES[name].values(), strict=True)
            records = [dict(zip(TABLES[name], row, strict=True)) for row in rows]
            path.write_text(json.dumps(records, default=str), "utf-8")
        else:
            with closing(sqlite3.connect(folder / "shop.sqlite")) as database:
                frame.to_sql(name, database, index=False)


@pytest.mark.parametrize("ending", ["csv", "xlsx", "parquet", "json", "sqlite"])
def test_every_format_gives_the_same_answers(tmp_path, ending):
    save(tmp_path, ending)
    with Memory() as memory:
        memory.add(tmp_path)
        answers = {q: [item.value for item in memory.ask(q).answers] for q in ANSWERS}
    assert answers == ANSWERS

import csv
import random
import shutil
import subprocess
import sys

import pytest

from askfacts import AskFactsError, Memory
from askfacts.store import SqliteStore

CITIES = {
    "Oslo": "Norway",
    "Bergen": "Norway",
    "Nairobi": "Kenya",
    "Mombasa": "Kenya",
    "Vienna": "Austria",
    "Graz": "Austria",
    "Lima": "Peru",
    "Cusco": "Peru",
}
HEADER = ["order_id", "depot_id", "city", "country", "quantity", "price", "total", "sent", "due"]
# (order, column, what is put there). An order's row in its file is its number less 998.
PLANTED = [
    (1010, "country", "Nairobi"),
    (1020, "total", 91_000),
    (1030, "due", "2031-03-04"),
    (1040, "depot_id", 6),
    (1050, "country", "Kenyya"),
]


def write_orders(folder, shuffled=False):
    rng, rows = random.Random(1), []
    for number in range(1000, 1120):
        depot, quantity, price = number % 8, rng.randint(1, 30), rng.randint(200, 900) / 10
        city, sent = list(CITIES)[depot], f"2024-{rng.randint(1, 12):02}-"
        day, total = rng.randint(1, 20), round(quantity * price, 2)
        cells = [number, depot + 1, city, CITIES[city], quantity, price, total]
        rows.append(
            dict(zip(HEADER, [*cells, f"{sent}{day:02}", f"{sent}{day + 7:02}"], strict=True))
        )
    for number, column, value in PLANTED:
        rows[number - 1000][column] = value
    rows[60]["country"] = rows[61]["total"] = ""  # 1060 is in Vienna
    if shuffled:
        rng.shuffle(rows)
    folder.mkdir()
    with (folder / "orders.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, HEADER)
        writer.writeheader()
        writer.writerows(rows)
    depots = [f"{number},{city} Yard\n" for number, city in enumerate(CITIES, 1)]
    (folder / "depots.csv").write_text("depot_id,name\n" + "".join(depots))
    return rows


@pytest.fixture(scope="module")
def learned(tmp_path_factory):
    folder = tmp_path_factory.mktemp("orders")
    rows = write_orders(folder / "data")
    with Memory(folder / "learned.db") as memory:
        memory.add(folder / "data")
        memory.learn_facts()
    return folder / "learned.db", rows


@pytest.fixture
def orders(learned, tmp_path):
    """A copy of the learned memory, which is also the command's default."""
    with Memory(shutil.copy(learned[0], tmp_path / "askfacts.db")) as memory:
        yield memory


@pytest.fixture
def unlearned(shop):
    (shop / "staff.csv").write_text(
        "staff_id,name,team,born,height (cm),active\n"
        "1,Ana Silva,Sales,1990-03-04,170,yes\n"
        "2,Ana Silva,Support,1985-11-30,165,no\n"
        "3,Bo Chen,Sales Support Desk,1979-01-15,181,yes\n"
    )
    with Memory() as memory:
        memory.add(
            shop, facts=[("Ada", "knows", "Bob"), ("Cy", "parent", "Ada"), ("Bob", "child", "Di")]
        )
        yield memory


@pytest.mark.parametrize(
    ("claim", "verdict"),
    [
        (("Black Tea", "supplier", "Green Valley"), "stated"),
        (("black tea", "Supplier ID", "suppliers/2"), "stated"),
        (("products/103", "products.supplier_id", 2), "stated"),
        (("Black Tea", "price", "4.250"), "stated"),
        (("Pickled Herring", "price", 7.0), "stated"),
        (("Harbour Foods", "country", "挪威"), "stated"),
        (("Bo Chen", "born", "15 January 1979"), "stated"),
        (("Bo Chen", "born", 1979), "stated"),
        (("Bo Chen", "height", "1.81 m"), "stated"),
        (("Bo Chen", "active", True), "stated"),
        (("Black Tea", "supplier", "Alpine Dairy"), "contradicted"),
        (("Black Tea", "supplier", "Zebra Imports"), "contradicted"),
        (("Black Tea", "price", 425), "contradicted"),
        (("Harbour Foods", "country", "Kenya"), "contradicted"),
        (("Bo Chen", "born", "1979-01-16"), "contradicted"),
        (("Bo Chen", "active", "no"), "contradicted"),
        (("Ada", "knows", "Cy"), "unknown"),  # one fact does not show that there is one value
        (("Black Tea", "supplier", "Green"), "unknown"),
        (("Black Tea", "price", "cheap"), "unknown"),
        (("Black Tea", "colour", "black"), "unknown"),
        (("Bo Chen", "born", "01/02/1979"), "unknown"),
        (("Bo Chen", "height", "181 kg"), "unknown"),
        (("Ana Silva", "team", "Legal"), "unknown"),
    ],
)
def test_the_facts_settle_what_they_can_before_any_learning(unlearned, claim, verdict):
    check = unlearned.check(*claim)
    assert (check.verdict, check.probability) == (
        verdict,
        {"stated": 1, "contradicted": 0, "unknown": 0.5}[verdict],
    )
    assert check.reason if verdict == "unknown" else check.evidence[0].row


def test_a_contradiction_cites_the_stated_value(unlearned):
    (fact,) = unlearned.check("Black Tea", "supplier", "Alpine Dairy").evidence
    assert (fact.object, fact.source, fact.row) == ("Green Valley", "products.csv", 4)


def test_namesakes_are_told_apart(unlearned):
    assert "staff/2" in unlearned.check("Ana Silva", "team", "Support").reason
    assert "staff/1 or staff/2" in unlearned.check("Ana Silva", "team", "Legal").reason


def test_an_entailed_claim_cites_what_it_follows_from(unlearned):
    check = unlearned.check("Ada", "child", "Cy")
    assert check.verdict == "stated"
    assert [(f.subject, f.relation, f.object) for f in check.evidence] == [("Cy", "parent", "Ada")]


def test_an_audit_and_a_tiny_memory_say_what_is_missing(shop):
    with Memory() as memory:
        memory.add(shop)
        with pytest.raises(AskFactsError, match="learn facts"):
            memory.audit()
        with pytest.raises(AskFactsError, match="takes 20 facts"):
            memory.learn_facts()


def test_the_audit_finds_each_planted_error_and_its_row(orders):
    suspects = orders.audit(limit=8).suspects
    found = {(s.fact.source, s.fact.row, s.fact.relation): s.reason for s in suspects}
    for number, column, _ in PLANTED:
        assert ("orders.csv", number - 998, column.removesuffix("_id")) in found
    assert "misspelling of Kenya" in found["orders.csv", 52, "country"]
    assert "quantity" in found["orders.csv", 22, "total"]
    # The wrong link is blamed, and not the city and country that disagree with it.
    assert [relation for _, row, relation in found if row == 42] == ["depot"]


def test_a_missing_value_is_guessed_from_the_row(orders, learned):
    right, wrong = (orders.check("1060", "country", name) for name in ("Austria", "Peru"))
    assert (right.verdict, wrong.verdict) == ("likely", "unlikely")
    assert 0 < wrong.probability < right.probability < 1
    assert "country Austria" in wrong.reason
    assert all(fact.row for fact in wrong.evidence) and wrong.evidence
    total = learned[1][61]["quantity"] * learned[1][61]["price"]
    verdicts = [orders.check("1061", "total", round(total * n, 2)).verdict for n in (1, 10)]
    assert verdicts == ["likely", "unlikely"]


def test_a_guess_is_never_an_answer(orders):
    assert orders.check("1060", "country", "Austria").verdict == "likely"
    assert "Austria" not in orders.ask("What is the country of order 1060?").values


def test_what_came_after_learning_is_judged_or_named(orders, tmp_path):
    more = tmp_path / "orders.csv"
    more.write_text(",".join(HEADER) + "\n2000,7,Lima,Norway,2,50,100,2024-05-01,2024-05-08\n")
    orders.add(more, facts=[("Lima Yard", "manager", "Ines"), ("Graz Yard", "manager", "Jo")])
    audit = orders.audit(limit=10)
    assert ("2000", "country") in {(s.fact.subject, s.fact.relation) for s in audit.suspects}
    assert any("manager" in key for key in audit.unlearned)
    assert "learn facts" in orders.check("Oslo Yard", "manager", "Ines").reason


def test_an_audit_never_cites_a_memory_that_changed_under_it(orders):
    def change(stage, done, total):
        if not done:
            orders.add(facts=[("Lima Yard", "manager", "Ines")])

    with pytest.raises(AskFactsError, match="changed"):
        orders.audit(progress=change)


def test_row_order_is_no_input(orders, tmp_path):
    write_orders(tmp_path / "shuffled", shuffled=True)
    claims = [("1060", "country", name) for name in sorted(set(CITIES.values()))]
    with Memory() as other:
        other.add(tmp_path / "shuffled")
        other.learn_facts()
        assert other.check_all(claims) == orders.check_all(claims)


def test_a_batch_has_a_line_for_each_and_none_affects_another(orders, cli, tmp_path):
    lines = [
        '{"subject": "1060", "relation": "country", "object": "Peru"}',
        "not JSON",
        '{"subject": "1061", "relation": "total", "object": NaN}',
        '{"subject": "Nobody \\ud800", "relation": "country", "object": "Atlantis"}',
        '{"subject": 1061, "relation": "total", "object": 1e300}',
        '{"subject": 1000, "relation": "city", "object": "Oslo"}',
        '{"subject": "1000", "relation": ["city"]}',
    ]
    (tmp_path / "claims.jsonl").write_text("\n".join(lines))
    ran = cli("check", "--batch", "claims.jsonl")
    assert (ran.status, ran.err) == (0, "")
    assert ["error" in reply for reply in ran.json] == [0, 1, 1, 0, 0, 0, 1]
    assert all(0 <= reply["probability"] <= 1 for reply in ran.json)
    assert ran.json[0]["probability"] == orders.check("1060", "country", "Peru").probability
    assert [reply["verdict"] for reply in ran.json[4:6]] == ["unlikely", "stated"]


def test_the_commands_mark_guesses_and_cite_rows(orders, cli):
    assert cli("check", "1060", "country", "Austria").out.startswith("likely  (a guess: ")
    assert cli("check", "1000", "total", "-5").out.startswith("contradicted")
    assert "Kenyya  (orders.csv row 52)" in cli("audit").out
    assert len(cli("audit", "--limit", "2", "--json").json[0]["suspects"]) == 2
    assert cli("check", "1060", "country").status == 2


@pytest.mark.parametrize("spoil", [lambda model: b"", lambda model: model[:-1] + b"?"])
def test_a_damaged_model_is_named_and_the_facts_stay(orders, spoil):
    with SqliteStore(orders.path) as store:
        store.put("facts", {"model": spoil(store.kept("facts")["model"])})
    with pytest.raises(AskFactsError, match=r"damaged.*learn facts"):
        orders.audit()
    assert orders.check("1000", "city", "Oslo").verdict == "stated"


def test_only_learning_needs_torch(orders):
    script = "import sys; sys.modules['torch'] = None; from askfacts.cli import main; main()"

    def run(*arguments):
        command = [sys.executable, "-c", script, *arguments, "--db", orders.path]
        return subprocess.run(command, capture_output=True, text=True)

    assert run("check", "1060", "country", "Austria").stdout.startswith("likely")
    assert 'pip install ".[train]"' in run("learn", "facts").stderr


def test_labelled_claims_set_the_probabilities_and_names_count():
    """Nothing in the graph says that `rival` claims tend to be false, but the labels do."""
    rng = random.Random(0)
    groups = {
        "animal": "dog cat horse cow sheep goat wolf fox lion tiger bear deer mouse rat pig zebra",
        "city": "Paris Rome Berlin Madrid Vienna Prague Oslo Athens Lisbon Dublin Warsaw London",
        "tool": "hammer saw drill wrench chisel pliers axe screwdriver shovel knife file rake",
    }
    facts = [(word, "sort", sort) for sort, words in groups.items() for word in words.split()]
    words = [word for word, _, _ in facts]
    pairs = rng.sample([(a, b) for a in words for b in words if a != b], 1400)
    facts += [(a, "rival", b) for a, b in pairs[:60]]
    dev = [
        {"subject": a, "relation": "rival", "object": b, "true": at % 5 == 0}
        for at, (a, b) in enumerate(pairs[60:1380])
    ]
    with Memory() as memory:
        memory.add(facts, name="graph")
        with pytest.raises(AskFactsError, match='record 2: "true"'):
            memory.learn_facts(dev=[dev[0], dev[1] | {"true": "no"}])
        with pytest.raises(AskFactsError, match="give 10 of each"):
            memory.learn_facts(dev=dev[:20])
        stages = set()
        learned = memory.learn_facts(dev=dev, progress=lambda stage, *_: stages.add(stage))
        assert (learned.dev.claims, len(stages) > 2) == (1320, True)
        chances = [
            c.probability for c in memory.check_all((a, "rival", b) for a, b in pairs[1380:])
        ]
        assert 0.1 < sum(chances) / len(chances) < 0.3
        for word, sort in (("rabbit", "animal"), ("Stockholm", "city")):
            checks = {each: memory.check(word, "sort", each) for each in groups}
            assert max(checks, key=lambda each: checks[each].probability) == sort
            assert "only its name" in checks[sort].reason

"""Real files, where the public data is at hand."""

import pytest

from tests.ingesting import Held

SKOS_CONCEPT = "http://www.w3.org/2004/02/skos/core#Concept"


@pytest.fixture
def load(shared, tmp_path):
    return lambda name: Held(tmp_path).add_paths([shared / "data" / "userfiles" / name])


def test_northwind_has_its_eleven_links_and_two_mediators(load):
    held = load("northwind")
    assert held.links() == {
        "employee_territories.employeeID": "employees",
        "employee_territories.territoryID": "territories",
        "employees.reportsTo": "employees",
        "order_details.orderID": "orders",
        "order_details.productID": "products",
        "orders.customerID": "customers",
        "orders.employeeID": "employees",
        "orders.shipVia": "shippers",
        "products.supplierID": "suppliers",
        "products.categoryID": "categories",
        "territories.regionID": "regions",
    }
    mediators = {key for key, kind in held.kinds.items() if kind.mediator}
    assert mediators == {"employee_territories", "order_details"}


@pytest.mark.parametrize("name", ["periodic-table", "periodic-table/PeriodicTableCSV.csv"])
def test_the_elements_count_once(load, name):
    held = load(name)
    (kind,) = (kind for kind in held.kinds.values() if not kind.mediator)
    assert (kind.label.removesuffix("s"), kind.count) == ("element", 119)
    assert held.called("Fe") == ["Iron"]


def test_a_thesaurus_in_several_formats_counts_once(load):
    def concepts(name):
        store = load(name).store
        return {thing.id for thing in store.things(store.select(SKOS_CONCEPT)).values()}

    full = concepts("physh/physh.nt.gz")
    assert len(full) == 3847
    assert concepts("physh/physh.rdf.gz") == concepts("physh/physh.json.gz") == full
    # The SKOS edition states 78 further concepts, one for each facet of a discipline.
    assert concepts("physh") == full | concepts("physh/physh_skos_compat.ttl")


def test_tables_with_no_headers_link_by_their_values_alone(load):
    held = load("openflights")
    assert {r.label: held.links()[key] for key, r in held.relations.items() if r.objects} == {
        "country": "countries",
        "airline": "airlines",
        "from airport": "airports",
        "to airport": "airports",
    }
    assert held.relations["airports.column 9"].type == "number"  # altitudes, all among the ids

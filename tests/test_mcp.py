"""The MCP server, through the SDK's own client."""

import asyncio
import os

from mcp import Client, StdioServerParameters

from askfacts import Memory
from askfacts.mcp import create_server
from tests.serving import COMMAND

READING = {"schema", "ask", "run", "show", "search", "check"}


def talk(server, conversation):
    async def connected():
        async with Client(server) as client:

            async def call(tool, **arguments):
                result = await client.call_tool(tool, arguments)
                return result.content[0].text if result.is_error else result.structured_content

            await conversation(
                {tool.name: tool for tool in (await client.list_tools()).tools}, call
            )

    asyncio.run(connected())


def test_an_agent_reads_over_standard_input(shop, tmp_path):
    with Memory(tmp_path / "shop.db") as memory:
        memory.add(shop)

    async def conversation(tools, call):
        assert tools.keys() == READING
        assert all(tool.annotations.read_only_hint for tool in tools.values())
        assert '{"follow": PATH}' in tools["run"].description
        answer = await call("ask", question="Who is the supplier of Black Tea?")
        assert answer["answers"] == [{"value": "Green Valley", "id": "suppliers/2"}]
        assert (answer["evidence"][0]["source"], answer["evidence"][0]["row"]) == (
            "products.csv",
            4,
        )

        # A plan made of nothing but what `schema` says.
        products = (await call("schema"))["types"][0]
        (link,) = (each for each in products["relations"] if each["holds"] == "thing")
        plan = [{"all": link["leads_to"][0]}, {"table": [[], {"count": f"^{link['key']}"}]}]
        table = await call("run", plan=plan, limit=2)
        assert table["rows"] == [["Harbour Foods", 2], ["Green Valley", 2]]
        assert table["rows_total"] == 3
        assert "use one of: products" in await call("run", plan=[{"all": "product"}])

        assert (await call("show", name="Black Tea"))["things"][0]["id"] == "products/103"
        assert (await call("search", text="salmon"))["facts"][0]["subject"] == "Smoked Salmon"
        claim = {"subject": "Black Tea", "relation": "price", "object": 9}
        assert (await call("check", **claim))["verdict"] == "contradicted"
        assert "Unknown tool" in await call("add", facts=[["Black Tea", "shelf", "B4"]])

    command, *arguments = [*COMMAND, "mcp", "--db", str(tmp_path / "shop.db")]
    talk(StdioServerParameters(command=command, args=arguments, env=dict(os.environ)), conversation)


def test_writes_when_they_are_allowed(shop):
    async def conversation(tools, call):
        assert tools.keys() - READING == {"add", "remove", "teach"}
        facts, plan = [["Black Tea", "shelf", "B4"]], [{"thing": "Black Tea"}, {"follow": "shelf"}]
        await call("add", facts=facts)
        assert (await call("run", plan=plan))["answers"][0]["value"] == "B4"
        await call("remove", facts=facts)
        assert 'no "shelf"' in await call("run", plan=plan)
        await call("teach", question="Zorp Black Tea", answers=["Kenya"])
        assert (await call("ask", question="Zorp Smoked Salmon"))["answers"] == [
            {"value": "Norway"}
        ]

    with Memory() as memory:
        memory.add(shop)
        talk(create_server(memory, allow_writes=True), conversation)


def test_a_wide_schema_is_cut_and_says_so():
    async def conversation(tools, call):
        (whole,) = (await call("schema"))["types"]
        assert len(whole["relations"]) + whole["relations_left_out"] == 400
        assert 'no type "x"' in await call("schema", type="x")

    with Memory() as memory:
        memory.add([("hub", f"relation {n}", n) for n in range(400)], name="wide")
        talk(create_server(memory), conversation)

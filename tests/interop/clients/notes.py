"""Uses the notes server with PyPI's client: notes.py REVISION PROGRAM|URL"""

import asyncio
import sys
import warnings

from mcp import Client, MCPDeprecationWarning, MCPError, StdioServerParameters, types

TEXT = 'Buy "crème"\nand eggs'
COUNT = "notes://count"


async def read(client: Client, uri: str) -> str:
    return (await client.read_resource(uri)).contents[0].text


async def save(client: Client) -> None:
    saved = await client.call_tool("save", {"text": TEXT})
    assert (saved.is_error, saved.content[0].text) == (False, "0"), saved


async def converse(revision: str, target: str) -> None:
    is_stateless = revision >= "2026-07-28"
    updates: asyncio.Queue[str] = asyncio.Queue()

    async def on_message(message: object) -> None:
        if isinstance(message, types.ResourceUpdatedNotification):
            updates.put_nowait(message.params.uri)

    server = target if target.startswith("http://") else StdioServerParameters(command=target)
    mode = "auto" if is_stateless else "legacy"
    async with Client(server, mode=mode, message_handler=on_message) as client:
        assert client.protocol_version == revision, client.protocol_version
        assert client.instructions == "Keeps short notes."
        declared = client.server_capabilities.model_dump(exclude_none=True)
        assert declared == {"tools": {}, "resources": {"subscribe": True}, "prompts": {}, "completions": {}}

        tools = (await client.list_tools()).tools
        assert [(tool.name, tool.input_schema["required"]) for tool in tools] == [("save", ["text"])]
        assert (await client.list_resources()).resources[0].uri == COUNT
        templates = (await client.list_resource_templates()).resource_templates
        assert templates[0].uri_template == "notes://note/{id}"
        assert (await client.list_prompts()).prompts[0].name == "summarize"

        assert await read(client, COUNT) == "0"
        if is_stateless:
            async with client.listen(resource_subscriptions=[COUNT]) as events:
                await save(client)
                assert (await anext(aiter(events))).uri == COUNT
        else:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", MCPDeprecationWarning)
                await client.subscribe_resource(COUNT)
            await save(client)
            assert await updates.get() == COUNT
        assert await read(client, COUNT) == "1"
        assert await read(client, "notes://note/0") == TEXT

        assert (await client.call_tool("save", {})).is_error
        try:
            await read(client, "notes://note/1")
        except MCPError as error:
            assert error.code == (-32602 if is_stateless else -32002), error
        else:
            raise AssertionError("a note that was never saved was read")

        prompt = await client.get_prompt("summarize", {"id": "0"})
        assert prompt.messages[0].content.text == "Summarize notes://note/0 in a plain tone."
        for ref in (
            types.PromptReference(type="ref/prompt", name="summarize"),
            types.ResourceTemplateReference(type="ref/resource", uri="notes://note/{id}"),
        ):
            assert (await client.complete(ref, {"name": "id", "value": ""})).completion.values == ["0"]


asyncio.run(asyncio.wait_for(converse(*sys.argv[1:]), timeout=60))

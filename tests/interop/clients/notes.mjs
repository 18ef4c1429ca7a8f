// Uses the notes server with an npm client: notes.mjs sdk|client REVISION PROGRAM|URL

import assert from "node:assert/strict";

const [library, revision, target] = process.argv.slice(2);
const isStateless = revision >= "2026-07-28";
setTimeout(() => assert.fail("the conversation took more than a minute"), 60_000).unref();

const libraries = {
  sdk: async () => ({
    ...(await import("@modelcontextprotocol/sdk/client/index.js")),
    ...(await import("@modelcontextprotocol/sdk/client/stdio.js")),
    ...(await import("@modelcontextprotocol/sdk/client/streamableHttp.js")),
    updates: (await import("@modelcontextprotocol/sdk/types.js")).ResourceUpdatedNotificationSchema,
  }),
  client: async () => ({
    ...(await import("@modelcontextprotocol/client")),
    ...(await import("@modelcontextprotocol/client/stdio")),
    updates: "notifications/resources/updated",
  }),
};
const { Client, StdioClientTransport, StreamableHTTPClientTransport, updates } = await libraries[library]();

const options = isStateless ? { versionNegotiation: { mode: "auto" } } : {};
const client = new Client({ name: "interop", version: "1.0.0" }, options);
const errors = [];
client.onerror = (error) => errors.push(error);
const transport = target.startsWith("http://")
  ? new StreamableHTTPClientTransport(new URL(target))
  : new StdioClientTransport({ command: target });

// The one hook through which both libraries tell which revision was agreed.
let agreed;
const setProtocolVersion = transport.setProtocolVersion?.bind(transport);
transport.setProtocolVersion = (version) => {
  agreed = version;
  setProtocolVersion?.(version);
};
await client.connect(transport);

assert.equal(agreed, revision);
assert.equal(client.getInstructions(), "Keeps short notes.");
assert.deepEqual(client.getServerCapabilities(), {
  tools: {},
  resources: { subscribe: true },
  prompts: {},
  completions: {},
});

const { tools } = await client.listTools();
assert.deepEqual(
  tools.map((tool) => [tool.name, tool.inputSchema.required]),
  [["save", ["text"]]],
);
assert.equal((await client.listResources()).resources[0].uri, "notes://count");
assert.equal((await client.listResourceTemplates()).resourceTemplates[0].uriTemplate, "notes://note/{id}");
assert.equal((await client.listPrompts()).prompts[0].name, "summarize");

const read = async (uri) => (await client.readResource({ uri })).contents[0].text;
assert.equal(await read("notes://count"), "0");
const updated = new Promise((resolve) => client.setNotificationHandler(updates, resolve));
if (isStateless) {
  await client.listen({ resourceSubscriptions: ["notes://count"] });
} else {
  await client.subscribeResource({ uri: "notes://count" });
}

const text = 'Buy "crème"\nand eggs';
const saved = await client.callTool({ name: "save", arguments: { text } });
assert.deepEqual(saved.content, [{ type: "text", text: "0" }]);
assert.equal((await updated).params.uri, "notes://count");
assert.equal(await read("notes://count"), "1");
assert.equal(await read("notes://note/0"), text);

assert.equal((await client.callTool({ name: "save", arguments: {} })).isError, true);
await assert.rejects(read("notes://note/1"), /Resource not found/);

const { messages } = await client.getPrompt({ name: "summarize", arguments: { id: "0" } });
assert.equal(messages[0].content.text, "Summarize notes://note/0 in a plain tone.");
for (const ref of [
  { type: "ref/prompt", name: "summarize" },
  { type: "ref/resource", uri: "notes://note/{id}" },
]) {
  const { completion } = await client.complete({ ref, argument: { name: "id", value: "" } });
  assert.deepEqual(completion.values, ["0"]);
}

assert.deepEqual(errors, []);
await client.close();

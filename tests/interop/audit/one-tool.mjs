// A server on npm's @modelcontextprotocol/server with one tool and nothing else.
import { McpServer } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";

serveStdio(() => {
  const server = new McpServer({ name: "one-tool", version: "1.0.0" });
  server.registerTool("greet", { description: "Say hello." }, () => ({
    content: [{ type: "text", text: "hello" }],
  }));
  return server;
});

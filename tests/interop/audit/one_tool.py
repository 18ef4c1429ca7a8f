"""A server on PyPI's `mcp` with one tool and nothing else. Given a port, it serves HTTP."""

import sys

from mcp.server.mcpserver import MCPServer

server = MCPServer("one-tool")


@server.tool()
def greet() -> str:
    """Say hello."""
    return "hello"


if len(sys.argv) > 1:
    server.run("streamable-http", host="127.0.0.1", port=int(sys.argv[1]))
else:
    server.run()

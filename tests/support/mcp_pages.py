"""A stdio MCP server for tests: `python mcp_pages.py FILE`.

FILE is JSON that maps each URL to the result that the `fetch` tool gives for it.
"""

import json
import sys
from pathlib import Path


def answer(method, params):
    if method == "initialize":
        return {
            "protocolVersion": params["protocolVersion"],
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "pages", "version": "1"},
        }
    if method == "tools/list":
        schema = {"type": "object", "properties": {"url": {"type": "string"}}}
        fetch = {"name": "fetch", "description": "Fetches.", "inputSchema": schema}
        own_limit = {"anthropic/maxResultSizeChars": 400_000}
        return {"tools": [fetch, {**fetch, "name": "fetch_long", "_meta": own_limit}]}
    if method == "tools/call":
        return json.loads(Path(sys.argv[1]).read_text())[params["arguments"]["url"]]
    return {}


if __name__ == "__main__":
    for line in sys.stdin:
        request = json.loads(line)
        if "id" in request:
            result = answer(request["method"], request.get("params"))
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)

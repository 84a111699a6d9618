"""An MCP server on stdio, as source."""

# Written by hand, since the library's server takes a second to start.
MCP_SERVER = """
import json, os, sys, time
PAGES = {None: ["look", "die", "hang"], "next": ["odd.name/" + "x" * 70, "fail"]}
def described(name):
    schemas = dict.fromkeys(["inputSchema", *["outputSchema"] * ("unstructured" in sys.argv)], {"type": "object"})
    return {"name": name, **schemas, "annotations": {"readOnlyHint": name == "look"}}
for message in map(json.loads, sys.stdin):
    given, reply = message.get("params") or {}, {"error": {"code": -32601, "message": "no such method"}}
    if message["method"] == "server/discover" and "strict" in sys.argv:
        sys.exit("expected initialize")
    if message["method"] == "initialize":
        about = {"capabilities": {"tools": {}}, "serverInfo": {"name": "shop", "version": "1"}}
        reply = {"result": {"protocolVersion": given["protocolVersion"], **about}}
    elif message["method"] == "tools/list":
        cursor = given.get("cursor")
        reply = {"result": {"tools": [*map(described, PAGES[cursor])], **({} if cursor else {"nextCursor": "next"})}}
    elif message["method"] == "tools/call":
        {"die": sys.exit, "hang": lambda: sys.stdin.read()}.get(given["name"], time.time)()
        itself = {"pid": os.getpid(), "arguments": sys.argv[1:], "environment": dict(os.environ)}
        text = json.dumps({"tool": given["name"], **itself})
        reply = {"result": {"content": [{"type": "text", "text": text}], "isError": given["name"] == "fail"}}
    if "id" in message:
        print(json.dumps({"jsonrpc": "2.0", "id": message["id"], **reply}), flush=True)
"""

"""A FastMCP server with background tasks. It serves HTTP on $PORT, or stdio if given "stdio"."""

import asyncio
import os
import socket
import sys
from dataclasses import dataclass
from datetime import timedelta

os.environ["FASTMCP_CHECK_FOR_UPDATES"] = "off"

import uvicorn
from fastmcp import Context, FastMCP
from fastmcp.exceptions import ToolError
from fastmcp.server.tasks import TaskConfig

mcp = FastMCP("fastmcp-tasks")
task = TaskConfig(mode="optional", poll_interval=timedelta(milliseconds=200))


@dataclass
class Person:
    name: str


@mcp.tool(task=task)
async def slow(ms: int) -> dict[str, int]:
    await asyncio.sleep(ms / 1000)
    return {"slept": ms}


@mcp.tool(task=task)
async def fail() -> str:
    raise ToolError("job blew up")


@mcp.tool(task=task)
async def ask(ctx: Context) -> str:
    reply = await ctx.elicit("Your name?", response_type=Person)
    return f"Hello, {reply.data.name}" if reply.action == "accept" else reply.action


if sys.argv[1:] == ["stdio"]:
    mcp.run(show_banner=False)
else:
    listener = socket.create_server(("127.0.0.1", int(os.environ["PORT"])))
    print(f"listening on 127.0.0.1:{listener.getsockname()[1]}", flush=True)
    uvicorn.Server(uvicorn.Config(mcp.http_app(), log_level="warning")).run([listener])

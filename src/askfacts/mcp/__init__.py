"""The Model Context Protocol server."""

from askfacts.mcp.tools import create_server

__all__ = ["create_server"]

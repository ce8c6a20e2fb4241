"""The HTTP API and the web page.

Nothing is imported here, because each worker process imports this package and needs no FastAPI.
"""

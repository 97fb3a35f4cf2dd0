"""The local page: its server, its worker processes and its static files. It reaches the rest only through `apis`."""

"""The web page: static files that talk to the HTTP API, built on the plugins' client and results view."""

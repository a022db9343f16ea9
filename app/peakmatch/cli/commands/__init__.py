"""One module per command or group; each defines a Typer `app`."""

"""Every module here that defines `router` is served. Make it with `peakmatch.api.routing.api_router`."""

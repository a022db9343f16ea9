"""The use cases. `queries` and `options` are light; the other modules work on a `core.Service`."""

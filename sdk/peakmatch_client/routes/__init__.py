"""One module for each group of routes. Each defines a subclass of `Connection` that `Client` inherits."""

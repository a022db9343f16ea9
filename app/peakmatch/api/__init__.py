"""The HTTP API. It only translates: the work is done in `peakmatch.service`."""

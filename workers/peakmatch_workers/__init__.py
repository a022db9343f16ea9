"""The Celery worker. Its task only calls `peakmatch.service.jobs`, as the embedded server does."""

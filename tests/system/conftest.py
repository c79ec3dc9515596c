import pytest

from tests.support.server import Server


@pytest.fixture
def serve(tmp_path):
    """Start servers that are killed when the test ends."""
    started = []

    def start(*options, folder=tmp_path, **more):
        folder.mkdir(exist_ok=True)
        workers = [] if "--workers" in options else ["--workers", 1]
        started.append(Server(folder, *workers, *options, **more))
        return started[-1]

    yield start
    for server in started:
        server.kill()


@pytest.fixture
def store_options(settings):
    return ["--redis-url", settings.redis_url] if settings.redis_url else []

"""`oddsift serve`."""

import http.client
import socket
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

import click

from oddsift_api.cli.options import option, with_services
from oddsift_api.cli.supervisor import Supervisor

if TYPE_CHECKING:
    from oddsift_api.services import Services
    from oddsift_api.settings import Settings


@click.command()
@option("--host", default="127.0.0.1", help="Any address but loopback needs an API key.")
@option("--port", default=8000, type=click.IntRange(0, 65535), help="0 picks a free one.")
@option("--workers", default=2, type=click.IntRange(1), help="Web worker processes.")
@option("--no-worker", is_flag=True, help="Leave builds to `oddsift worker`.")
@option("--demo", is_flag=True, help="Add a heat-pump table with a ready session.")
@with_services
def serve(
    services: "Services", host: str, port: int, workers: int, no_worker: bool, demo: bool
) -> None:
    """Run the API and a build worker."""
    from oddsift_api.app import prepare_store
    from oddsift_api.cli.demo import demo_instructions, start_demo
    from oddsift_api.http.guard import is_loopback

    listener = _listen(host, port)
    address, port = listener.getsockname()[:2]
    prepare_store(services, needs_key=not is_loopback(address))
    address = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(address, address)
    url = f"http://[{address}]:{port}" if ":" in address else f"http://{address}:{port}"
    web_options = [listener.fileno(), workers, int(is_loopback(listener.getsockname()[0]))]
    with (
        TemporaryDirectory(prefix="oddsift-metrics-") as metrics,
        Supervisor(_environment(services.settings, metrics), listener.fileno()) as supervisor,
    ):
        supervisor.start(["oddsift_api.cli.web_server", *map(str, web_options)])
        if not no_worker:
            supervisor.start(["oddsift_api", "worker"])
        session_id = start_demo(services) if demo else None
        while not (supervisor.stopping.is_set() or _answers(address, port)):
            supervisor.restart_the_dead()
        store = "Redis" if services.settings.redis_url else services.settings.data_dir
        click.echo(f"oddsift is serving at {url} and keeps its state in {store}")
        if session_id:
            click.echo(demo_instructions(services, url, session_id))
        while not supervisor.stopping.wait(0.5):
            supervisor.restart_the_dead()


def _listen(host: str, port: int) -> socket.socket:
    """Bind here, so that a port in use is one clear error and restarts drop no connection."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        raise click.ClickException(
            f"Cannot listen on {host}:{port} ({error}). Choose another --host or --port."
        ) from error


def _environment(settings: "Settings", metrics_folder: str) -> dict[str, str]:
    """A URL may hold a password, so it travels in the environment and not in the arguments."""
    return {
        "PROMETHEUS_MULTIPROC_DIR": metrics_folder,
        "ODDSIFT_DATA_DIR": str(settings.data_dir),
        "ODDSIFT_REDIS_URL": settings.redis_url or "",
        "ODDSIFT_ALLOW_UNSAFE_REDIS": str(settings.allow_unsafe_redis).lower(),
    }


def _answers(address: str, port: int) -> bool:
    connection = http.client.HTTPConnection(address, port, timeout=1)
    try:
        connection.request("GET", "/healthz")
        return connection.getresponse().status == 200
    except OSError:
        return False
    finally:
        connection.close()

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from tests.support.programs import Program, eventually, free_port, require_program


class RedisServer(Program):
    def __init__(self, folder, *options, password=None, authority=None, settings=""):
        """With the file of a certificate `authority`, its port speaks TLS."""
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}"
        security = {"password": password, "ssl": bool(authority), "ssl_ca_certs": authority}
        self.client = redis.Redis(
            "127.0.0.1", self.port, retry=Retry(NoBackoff(), 0), protocol=2, **security
        )
        home = folder / f"redis-{self.port}"
        home.mkdir(parents=True)
        (home / "redis.conf").write_text(settings or 'appendonly yes\nsave ""\n')
        command = [require_program("redis-server"), home / "redis.conf", *options]
        command += ["--port", *([0, "--tls-port"] if authority else []), self.port]
        command += ["--bind", "127.0.0.1", "--dir", home, "--requirepass", password or ""]
        super().__init__(command, home / "log")

    def start(self):
        super().start()
        eventually(self._answers)

    def _answers(self):
        assert self.process.poll() is None, self.output
        try:
            return self.client.ping()
        except redis.ConnectionError:
            return False

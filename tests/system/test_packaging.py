import subprocess
import sys
import zipfile
from pathlib import Path

import yaml

from oddsift_api.cli import main
from tests.support.redis_server import RedisServer

ROOT = Path(__file__).parents[2]
SERVICES = yaml.safe_load((ROOT / "compose.yaml").read_text())["services"]


def test_the_wheel_holds_every_file_of_both_packages(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        packed = {name for name in wheel.namelist() if ".dist-info/" not in name}
    assert packed == {
        str(path.relative_to(ROOT / folder))
        for folder in ("api", "core")
        for path in (ROOT / folder).rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    }


def test_composes_redis_is_private_and_keeps_every_write(tmp_path):
    assert "ports" not in SERVICES["redis"]
    with RedisServer(tmp_path, *SERVICES["redis"]["command"][1:], settings="\n") as redis:
        config = redis.client.config_get("*")
    wanted = {"appendonly": "yes", "appendfsync": "always", "maxmemory-policy": "noeviction"}
    assert wanted.items() <= config.items()


def test_composes_commands_are_ones_that_oddsift_takes():
    for service in ("api", "worker"):
        name, *arguments = SERVICES[service]["command"]
        assert main.commands[name].make_context(name, arguments).args == []

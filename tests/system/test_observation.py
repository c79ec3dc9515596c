import json
import signal
import socket

from prometheus_client.parser import text_string_to_metric_families

from tests.support.programs import eventually
from tests.support.tables import cloud


def test_metrics_span_workers_logs_hold_no_secret_and_a_stop_finishes_its_requests(serve):
    server = serve("--workers", 2, environment={"ODDSIFT_API_KEY": "top-secret-key"})
    client = server.client("top-secret-key")
    session = client.start(cloud())
    secret = client.post(f"{session}/webhooks", {"preset": "github"}).json["secret"]
    for row in range(1, 41):  # A new connection each time, so that both workers answer.
        server.client(client.key).label(session, row, "false_positive")
    families = text_string_to_metric_families(client.get("/metrics").decode())
    samples = {(s.name, *s.labels.values()): s.value for each in families for s in each.samples}
    assert samples["oddsift_request_seconds_count", "create_label", "201"] == 40
    assert samples["oddsift_labels", "false_positive"] == 40

    reply = client.call("GET", session, headers={"X-Request-Id": "ticket-7"})
    assert reply.headers["X-Request-Id"] == "ticket-7"
    line = json.loads(next(line for line in server.output.splitlines() if "ticket-7" in line))
    assert (line["message"], line["status"], line["key"]) == ("get_session", 200, "admin")
    assert client.key not in server.output and secret not in server.output

    with socket.create_connection(("127.0.0.1", server.port)) as connection:
        head = f"POST /v1/datasets HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {client.key}\r\n"
        connection.sendall(f"{head}Expect: 100-continue\r\nContent-Length: 10\r\n\r\n".encode())
        assert connection.recv(100).startswith(b"HTTP/1.1 100")
        server.process.send_signal(signal.SIGTERM)
        eventually(lambda: not server.members("oddsift_api worker"))
        connection.sendall(b"a\n1.5\n2.5\n")
        assert connection.recv(100).startswith(b"HTTP/1.1 201")
    assert server.process.wait(60) == 0

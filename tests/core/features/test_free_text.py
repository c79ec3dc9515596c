import polars as pl
import pytest

from tests.support.events import log_lines
from tests.support.tables import table_of

ODD = [(900, "INFO checksum mismatch on volume 7"), (2000, "WARN certificate expires in 3 days")]


def test_a_log_is_a_table_of_lines_and_new_wording_comes_first(embedded):
    dataset = embedded.upload(log_lines(odd=ODD))
    assert [(c["name"], c["role"]) for c in dataset["columns"]] == [
        ("time", "time"),
        ("level", "feature"),
        ("message", "feature"),
    ]
    items = embedded.items(embedded.start(dataset), 2)
    assert {each["row_id"] for each in items} == {"901", "2001"}
    assert all("is in 1 of 3,000 rows" in each["reasons"][0]["text"] for each in items)


def test_a_log_without_times_keeps_every_line_whole():
    lines = [
        f"Jun 14 15:16:{n:02} gate sshd[{n}]: refused, {'user, ' * (n % 3)}x" for n in range(30)
    ]
    assert table_of("\n".join(lines)).frame["message"].to_list() == lines


def test_a_table_whose_first_column_is_wordy_is_no_log():
    rows = "".join(f'the pump in hall {n} was loud,"1,{n:03}.5"\n' for n in range(30))
    assert table_of("what the 2 of us saw,level\n" + rows).frame.columns[1] == "level"


def test_labels_teach_messages_like_this(embedded):
    disks = [
        (100 * n, f"INFO disk {n} reports {'many' if n % 2 else 'some'} bad sectors")
        for n in range(1, 13)
    ]
    others = [
        (100 * n + 7, f"INFO {word} was restarted by hand")
        for n, word in enumerate(["mail", "print", "web", "proxy", "queue", "cron"])
    ]
    session = embedded.start(log_lines(odd=disks + others))
    embedded.label(session, 8, "false_positive")
    embedded.label(session, 101, "true_positive")
    assert all("bad sectors" in each["values"]["message"] for each in embedded.items(session, 8))


def test_an_ignored_text_is_not_scored_and_an_empty_one_does_no_harm(embedded):
    frame = table_of(log_lines(odd=ODD)).frame
    frame = frame.with_columns(pl.when(pl.int_range(pl.len()) % 9 > 0).then("message"))
    assert embedded.items(embedded.start(frame))[0]["row_id"] == "2001"
    ignoring = embedded.start(embedded.upload(frame, ignore="message"))
    assert all(r["column"] != "message" for e in embedded.items(ignoring, 20) for r in e["reasons"])


@pytest.mark.parametrize(
    ("spell", "columns"),
    [
        ("INFO:root:took {0} ms{1}".format, ["level", "message"]),
        ("2024-03-01 00:17:{0},430:INFO:app:took a while{1}".format, ["time", "level", "message"]),
        ("[2024-03-01 00:17:{0},430: INFO/Main] task done{1}".format, ["time", "level", "message"]),
        (
            '10.0.0.{0} - - [01/Mar/2024:00:17:{0} +0000] "GET /a" 200 5{0} "-" "a; b"'.format,
            ["client", "user", "time", "message", "status", "bytes", "referrer", "agent"],
        ),
    ],
)
def test_common_logs_keep_every_line(spell, columns):
    table = table_of("\n".join(spell(n, ", again" * (n % 4 == 0)) for n in range(10, 50)))
    assert (table.frame.columns, table.frame.height) == (columns, 40)
    assert "time" not in columns or table.layout.column("time").type == "datetime"


def test_an_odd_path_stands_out_and_a_rule_names_a_word(embedded):
    odd = [(100 * n, f"INFO served /../../etc/passwd to 10.0.0.{n} in 5 ms") for n in (1, 2, 3)]
    session = embedded.start(log_lines(odd=odd))
    assert embedded.review(session, 3, lambda _: True).pop() in ("101", "201", "301")
    [rule] = embedded.get(f"{session}/rules")["items"]
    assert rule["where"] == [{"column": "message", "op": "contains", "value": "passwd"}]


def test_a_rare_message_that_comes_again_and_again_is_one_item(embedded):
    retries = [(1000 + n, f"INFO connection refused, retry {n}") for n in range(8)]
    item = embedded.get(f"{embedded.start(log_lines(odd=retries))}/rows/1001")
    assert sorted(item["row_ids"]) == [str(1001 + n) for n in range(8)]

"""Whatever reviewers do, on whichever worker, the state equals a replay of the log."""

from dataclasses import replace

import numpy as np
import polars as pl
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

from oddsift_api.services.sessions import live as live_session
from oddsift_core.ranking import Ranking
from oddsift_core.review import Review
from oddsift_core.review.labels import LABELS
from tests.support.in_process import AppClient
from tests.support.tables import cloud, table_of

FRAME = pl.concat([cloud(12), cloud(12)[:2]])  # Rows 13 and 14 repeat rows 1 and 2.
ROW, LABEL, WORKER = st.integers(1, 14), st.sampled_from(LABELS), st.integers(0, 1)


def case_of(row):
    return (int(row) - 1) % 12


def test_the_state_always_equals_a_replay_of_the_log(api, settings, monkeypatch):
    monkeypatch.setattr(live_session, "CHECKPOINT_EVERY", 3)
    dataset, ranking = api.upload(FRAME), Ranking.build(table_of(FRAME))
    api.start(dataset)  # Keeps the model built.
    workers = [api, AppClient(settings, builds=False)]
    cold = AppClient(replace(settings, cache_bytes=1), builds=False)

    class Team(RuleBasedStateMachine):
        def __init__(self):
            super().__init__()
            self.session = api.start(dataset)
            self.labels, self.claimed, self.sent, self.earlier = {}, set(), [], []

        def expect(self, row, label):
            """Return whether the label changes."""
            before = self.labels.get(case_of(row))
            if before == label or (before and label == "skip"):
                return False
            if before == "skip":
                del self.labels[case_of(row)]
            self.labels[case_of(row)] = label
            self.claimed.discard(case_of(row))
            return True

        @rule(worker=WORKER, row=ROW, label=LABEL)
        def label(self, worker, row, label):
            before = dict(self.labels)
            is_change = self.expect(row, label)
            self.earlier += [before] * is_change
            request = ({"row_id": row, "label": label}, {"Idempotency-Key": str(len(self.sent))})
            reply = workers[worker].post(f"{self.session}/labels", request[0], headers=request[1])
            reply.expect(201 if is_change else 200)
            self.sent.append(request)

        @rule(worker=WORKER, pick=st.integers(0, 99))
        def repeat_an_old_request(self, worker, pick):
            if self.sent:
                body, headers = self.sent[pick % len(self.sent)]
                workers[worker].post(f"{self.session}/labels", body, headers=headers).expect(200)

        @rule(
            worker=WORKER,
            labels=st.lists(st.tuples(st.integers(1, 12), LABEL), min_size=1, max_size=5),
        )
        def label_many(self, worker, labels):
            body = {"labels": [{"row_id": row, "label": label} for row, label in labels]}
            workers[worker].post(f"{self.session}/labels/batch", body).expect(200)
            before = dict(self.labels)
            self.earlier += [before] * (True in [self.expect(*each) for each in labels])

        @rule(worker=WORKER)
        def undo(self, worker):
            workers[worker].post(f"{self.session}/undo").expect(200 if self.earlier else 404)
            if self.earlier:
                self.labels = self.earlier.pop()
                self.claimed -= self.labels.keys()

        @rule(worker=WORKER, row=ROW)
        def take_back(self, worker, row):
            self.earlier += [dict(self.labels)] * (case_of(row) in self.labels)
            had_label = self.labels.pop(case_of(row), None)
            workers[worker].delete(f"{self.session}/labels/{row}").expect(200 if had_label else 404)

        @rule(worker=WORKER)
        def claim(self, worker):
            reply = workers[worker].post(f"{self.session}/claims", {"reviewer": "r", "limit": 2})
            cases = {case_of(item["row_id"]) for item in reply.json["items"]}
            assert not cases & (self.claimed | self.labels.keys())
            self.claimed |= cases

        @rule(worker=WORKER, row=ROW)
        def release(self, worker, row):
            status = 204 if case_of(row) in self.claimed else 404
            workers[worker].delete(f"{self.session}/claims/{row}").expect(status)
            self.claimed.discard(case_of(row))

        @invariant()
        def a_cold_worker_serves_what_the_labels_in_force_give(self):
            fresh = Review(ranking)
            for case, label in self.labels.items():
                fresh.label(case, label)
            with cold.services.live.open(self.session.rpartition("/")[2]) as live:
                np.testing.assert_equal(live.review.weights, fresh.weights)
                np.testing.assert_equal(live.review.replayed_weights(), fresh.weights)
                assert live.info.counts.get("skip", 0) == [*self.labels.values()].count("skip")
            wanted = [str(row + 1) for row, _ in fresh.top(2, withheld=list(self.claimed))]
            assert workers[len(self.labels) % 2].top(self.session, 2) == wanted

    quick = hypothesis_settings(max_examples=12, stateful_step_count=25)
    run_state_machine_as_test(Team, settings=quick)

"""Random calls on a queue, checked against a set of jobs. TEST_SEED=N reseeds them."""
import os
import random
from collections import Counter
from contextlib import suppress

import pytest
from support import Failure, drain

import lanebus


class Trial:
    """A job is (rank, number), so the least that waits is the next to be delivered."""

    def __init__(self, bus, name, seed):
        bus.create(name, kind="queue", max_deliveries=10**6)
        self.random, self.open = random.Random(seed), lambda: bus.consumer(name)
        self.out, self.inbox = bus.producer(name), self.open()
        self.waiting, self.held, self.deliveries, self.count = set(), {}, Counter(), 0

    def invent(self):
        priority, first = self.random.randrange(3), self.count
        self.count += self.random.randint(1, 3)
        jobs = [(-priority, number) for number in range(first, self.count)]
        self.out.send_batch([b"%d" % number for _, number in jobs], priority=priority)
        return jobs

    def expect(self, message):
        job = min(self.waiting)
        self.waiting.remove(job)
        self.deliveries[job] += 1
        assert (-message.priority, int(message.data)) == job
        assert message.deliveries == self.deliveries[job]
        return job

    def maybe_fail(self):
        if self.random.random() < 0.3:
            raise Failure

    def send(self):
        self.waiting.update(self.invent())

    def transact(self):
        with suppress(Failure), self.out.transaction():
            jobs = self.invent()
            self.maybe_fail()
            self.waiting.update(jobs)

    def receive(self):
        try:
            for message in self.inbox.receive_batch(3, 0, copy=self.random.random() < 0.5):
                self.held[self.expect(message)] = message
        except lanebus.Timeout:
            assert not self.waiting

    def settle(self):
        if self.held:
            job = self.random.choice(list(self.held))
            try:
                with self.held.pop(job):
                    self.maybe_fail()
            except Failure:
                self.waiting.add(job)

    def loop(self):
        try:
            for message in self.inbox.messages(0):
                job = self.expect(message)
                self.maybe_fail()
            assert not self.waiting
        except Failure:
            self.waiting.add(job)

    def reopen(self):
        self.inbox.close()
        self.inbox = self.open()
        self.waiting.update(self.held)
        self.held.clear()


@pytest.mark.parametrize("run", range(3))
def test_a_queue_behaves_like_its_model(bus, name, run):
    trial = Trial(bus, name, f"{os.environ.get('TEST_SEED', 1)}/{run}")
    steps = [trial.send, trial.transact, trial.receive, trial.settle, trial.loop, trial.reopen]
    for step in trial.random.choices(steps, [10, 5, 10, 15, 5, 1], k=2000):
        step()
    trial.reopen()
    assert drain(trial.inbox) == [b"%d" % number for _, number in sorted(trial.waiting)]
    assert bus.stat(name)["messages"] == 0

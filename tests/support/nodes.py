"""Long-lived nodes of a cluster."""

import os
import signal

from tests.support.processes import Running
from tests.support.waiting import wait_until


class Workers(list):
    def __init__(self, warden):
        self._warden = warden

    def add(self, *arguments):
        self.append(
            Running(["pagewarden", "worker", "--log-days", "0", *arguments], self._warden.env, self._warden.folder)
        )
        return self[-1]

    def wait_until_up(self):
        def pids():
            with self._warden.store() as store:
                return {node.pid for node in store.nodes.find() if node.claimed_at or node.groups}

        wait_until(lambda: pids() >= {worker.pid for worker in self})

    def stop(self, worker):
        self.remove(worker)
        os.kill(worker.pid, signal.SIGTERM)
        return worker.wait()

    def __enter__(self):
        return self

    def __exit__(self, *error):
        for worker in self:
            worker.kill()

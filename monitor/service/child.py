"""The crawler as a child process, and its end of the bargain: not to outlive its parent."""

import ctypes
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Iterable
from contextlib import suppress

from monitor.service.log_lines import relay
from monitor.wording import process_ending

_PR_SET_PDEATHSIG = 1


class Child:
    """Linux kills it when the thread that made it ends, so make it on one that lasts."""

    def __init__(self, groups: Iterable[str], console_url: str, *, verbose: bool) -> None:
        self.groups = frozenset(groups)
        # -P: a folder called `monitor` in the working directory must not stand in for the package.
        command = [sys.executable, "-P", "-m", "monitor", "worker", "--schedule", "--supervised"]
        command += ["--log-json", "--log-days=0", *(f"--group={group}" for group in sorted(self.groups))]
        self._process = subprocess.Popen(
            [*command, "--verbose"] if verbose else command,
            env=os.environ | {"PAGEWARDEN_PUBLIC_URL": console_url},
            stdin=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,  # or Ctrl-C would reach it twice, and the second signal means "at once"
        )
        self.pid = self._process.pid
        self._relay = threading.Thread(target=self._relay_logs, name="worker logs", daemon=True)
        self._relay.start()

    def ending(self) -> str | None:
        """How it ended; None while it runs."""
        return None if (status := self._process.poll()) is None else process_ending(status)

    def stop(self, grace: float) -> None:
        self._process.terminate()
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(grace)
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.pid, signal.SIGKILL)  # with whatever it started, such as a PDF reader
        self._process.wait()
        assert self._process.stdin is not None
        self._process.stdin.close()
        self._relay.join(2)

    def _relay_logs(self) -> None:
        assert self._process.stderr is not None
        with self._process.stderr as lines:
            for line in lines:
                if line.strip():
                    relay(line.decode(errors="replace"), self.pid)


def die_with_parent() -> None:
    """Standard input is a pipe that closes with the parent. Linux can also end a child too stuck to notice that."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, int(signal.SIGKILL))
    threading.Thread(target=_exit_at_end_of_input, name="parent", daemon=True).start()


def _exit_at_end_of_input() -> None:
    while os.read(0, 1024):
        pass
    os._exit(1)

"""One check on its way from the queue to the store."""

import time
from dataclasses import dataclass, field

from monitor.config.watch import Watch
from monitor.detect.verdict import Reason, Verdict
from monitor.errors import CheckError, FetchError, RefusedError
from monitor.extract.cleaning import Cleaned
from monitor.extract.content import Reply
from monitor.extract.plain_text import one_line
from monitor.secrets import redact
from monitor.store.commit import Commit
from monitor.store.state import Reference, Target, Validators
from monitor.wording import shorten


@dataclass(eq=False, repr=False)
class Check:
    watch: Watch
    target: Target  # as it was before the request was sent
    started: float = field(default_factory=time.time)
    races_lost: int = 0
    confirming: bool = False  # this is the second look at a change

    reply: Reply | None = None
    validators: Validators | None = None
    retry_after: float = 0
    warnings: list[str] = field(default_factory=list)
    cleaned: Cleaned | None = None
    verdict: Verdict | None = None
    commit: Commit | None = None  # once it is stored

    @property
    def seen(self) -> Reference | None:
        """The last good check, if it answered the request that the job makes now."""
        return self.target.seen if self.target.request == self.watch.request else None

    @property
    def reusable(self) -> Reference | None:
        """`seen`, if it was also cleaned by the rules that the job has now."""
        return seen if (seen := self.seen) and seen.rules == self.watch.rules else None

    def fail(self, error: CheckError) -> None:
        reason = Reason.REFUSED if isinstance(error, RefusedError) else Reason.ERROR
        self.verdict = Verdict(reason, shorten(one_line(redact(str(error))), 500))
        self.retry_after = error.retry_after if isinstance(error, FetchError) else 0

    def all_warnings(self) -> tuple[str, ...]:
        """What cleaning had to say still holds when the same reply comes again."""
        source = self.cleaned or (self.reusable if self.verdict and not self.verdict.reason.is_failure else None)
        return tuple(one_line(redact(text)) for text in (*self.warnings, *(source.warnings if source else ())))

    def __repr__(self) -> str:
        return f"<Check {self.watch.id}>"

"""A job's verdicts on a series of replies, as live checks would have given them. Nothing is stored or sent."""

from dataclasses import replace

from monitor.checks.cleaning import clean_reply
from monitor.checks.judging import judge
from monitor.checks.screening import screen
from monitor.config.watch import Watch
from monitor.detect.comparison import Past
from monitor.detect.verdict import Reason, Verdict
from monitor.errors import ExtractError
from monitor.extract.content import Content, Reply
from monitor.secrets import redact


class Replay:
    def __init__(self, watch: Watch) -> None:
        self._watch = watch
        self._past: Past | None = None

    def check(self, reply: Reply) -> Verdict:
        try:
            new = clean_reply(self._watch, reply).content
            verdict = judge(self._watch.job, reply, new, self._past)
        except ExtractError as error:
            return screen(self._watch.job, reply, None, None) or Verdict(Reason.ERROR, redact(str(error)))
        if not verdict.reason.is_failure:
            self._advance(new, verdict)
        return verdict

    def _advance(self, new: Content, verdict: Verdict) -> None:
        past = self._past or Past(new, new)
        self._past = replace(
            past,
            seen=new,
            reported=new if verdict.reason is Reason.CHANGED else past.reported,
            memory=past.memory if verdict.memory is None else verdict.memory,
        )

"""Whether a text is good or bad news for what it is about."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from monitor.analysis import Label
from monitor.analysis.signals import signals_in

_THRESHOLD = 0.2
_MOST_EVIDENCE = 8
_QUESTION = 0.3  # "Will profits rise?" claims nothing
_FLAT = 0.45
_MOST_FROM_A_SENTENCE = 3


class Sentiment(NamedTuple):
    label: Label
    score: float
    evidence: tuple[str, ...]


def sentiment_of(sentences: Sequence[str]) -> Sentiment:
    """The title comes first. News leads with what matters, so each sentence counts for less than the one before."""
    total = weights = 0.0
    evidence: Counter[tuple[str, bool]] = Counter()
    for place, sentence in enumerate(sentences):
        weight = 1 / (1 + place)
        signals = signals_in(sentence)
        value = sum(signal.value for signal in signals)
        value *= _QUESTION if sentence.endswith(("?", "？")) else 1
        value *= _FLAT if any(signal.value == 0 for signal in signals) else 1
        total += weight * max(-_MOST_FROM_A_SENTENCE, min(value, _MOST_FROM_A_SENTENCE))
        weights += weight
        for signal in signals:
            evidence[signal.evidence, signal.value > 0] += round(100 * weight * abs(signal.value))
    # A plain sum would make every long text extreme, and a mean would let routine sentences drown the headline.
    score = round(math.tanh(total / (2 * math.sqrt(weights or 1))), 3) or 0.0
    label: Label = "neutral" if abs(score) < _THRESHOLD else "positive" if score > 0 else "negative"
    deciding = (words for (words, good), _ in evidence.most_common() if label == "neutral" or good == (score > 0))
    return Sentiment(label, score, tuple(dict.fromkeys(deciding))[:_MOST_EVIDENCE])

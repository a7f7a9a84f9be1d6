"""Searching MongoDB by several terms.

It walks the index of one term and tests each document for the others. Its planner remembers which by position, not by
value, and so may walk a term that most events have. Here the rarest is found, and the others are kept from the planner.
"""

from pymongo.collection import Collection

from monitor.store.tables import TERMS, Row, Where

_MOST_PROBED = 12
_DEPTH = 200


def led_by_rarest(collection: Collection[Row], where: Where) -> tuple[Where, Row]:
    """The tests with one term at most, and a filter for the rest."""
    terms = [term for _, operator, value in where if operator == "has" for term in value]
    if len(terms) < 2:
        return where, {}
    rarest = min(terms[:_MOST_PROBED], key=lambda term: _reach(collection, term))
    others = [test for test in where if test[1] != "has"]
    present = [{"$gte": [{"$indexOfArray": [f"${TERMS}", {"$literal": term}]}, 0]} for term in terms if term != rarest]
    return [*others, (TERMS, "has", [rarest])], {"$expr": {"$and": present}}


def _reach(collection: Collection[Row], term: str) -> int:
    """The rarer a term, the further back its latest uses go. This reads the index only."""
    found = collection.find_one({TERMS: term}, {"_id": False, "seq": True}, sort=[("seq", -1)], skip=_DEPTH)
    return int(found["seq"]) if found else 0

"""The table protocol's conditions and writes, in MongoDB's terms."""

from dataclasses import astuple
from typing import Any

import bson
from pymongo import DeleteMany, ReplaceOne, UpdateMany, UpdateOne

from monitor.store.tables import TERMS, Add, Delete, Put, Row, Update, Where, Write

Operation = UpdateOne | UpdateMany | ReplaceOne[Row] | DeleteMany

_OPERATORS = {
    "=": "$eq",
    "<": "$lt",
    "<=": "$lte",
    ">": "$gt",
    ">=": "$gte",
    "in": "$in",
    "not in": "$nin",
    "has": "$all",
}
_KINDS: dict[str, Any] = {kind.__name__: kind for kind in (Add, Put, Update, Delete)}


def field(column: str) -> str:
    return "_id" if column == "id" else column


def to_document(row: Row) -> Row:
    return {field(name): value.split() if name == TERMS else value for name, value in row.items()}


def to_row(document: Row) -> Row:
    return {
        "id" if name == "_id" else name: " ".join(value) if name == TERMS else value for name, value in document.items()
    }


def to_filter(where: Where) -> Row:
    query: Row = {}
    for column, operator, value in where:
        query.setdefault(field(column), {})[_OPERATORS[operator]] = list(value) if operator.endswith("in") else value
    return query


def to_operation(write: Write) -> Operation:
    if isinstance(write, Delete):
        return DeleteMany(to_filter(write.where))
    if isinstance(write, Update):
        return UpdateMany(to_filter(write.where), {"$set": write.values})
    document = to_document(write.row)
    key = {"_id": document["_id"]}
    if isinstance(write, Add):
        return UpdateOne(key, {"$setOnInsert": document}, upsert=True)
    # Against a newer row this matches nothing, and the insert that follows fails as a duplicate, which is ignored.
    not_newer = {"version": {"$lte": document["version"]}} if "version" in document else {}
    return ReplaceOne(key | not_newer, document, upsert=True)


def encode_writes(writes: list[Write]) -> bytes:
    return bson.encode({"writes": [[type(write).__name__, *astuple(write)] for write in writes]})


def decode_writes(data: bytes) -> list[Write]:
    return [_KINDS[kind](*arguments) for kind, *arguments in bson.decode(data)["writes"]]

"""The base of everything that a job file can hold: strict about names, plain in its complaints."""

from collections.abc import Iterable
from typing import Any, Self, TypeVar

from pydantic import BaseModel, ConfigDict, ModelWrapValidatorHandler, ValidationError, ValidationInfo, model_validator
from pydantic_core import ErrorDetails, InitErrorDetails, PydanticCustomError

from monitor.registry import Registry
from monitor.wording import shorten, unknown

Location = tuple[str | int, ...]

_EXPECTED = {
    "bool": "true or false",
    "int": "a whole number",
    "float": "a number",
    "finite": "a number",
    "string": "text",
    "dict": "a mapping of keys to values",
    "model": "a mapping of keys to values",
    "tuple": "a list",
    "list": "a list",
}


class Model(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True, allow_inf_nan=False)

    @classmethod
    def keys(cls) -> list[str]:
        return [field.alias or name for name, field in cls.model_fields.items()]

    @model_validator(mode="wrap")
    @classmethod
    def _explain_mistakes(cls, value: Any, handler: ModelWrapValidatorHandler[Self]) -> Self:
        try:
            return handler(value)
        except ValidationError as error:
            raise mistakes((item["loc"], _explain(item, cls)) for item in _causes(error.errors())) from None


class Plugin(Model):
    """A model that a registry finds by its `type`."""

    type: str


P = TypeVar("P", bound=Plugin)


def build_plugin(registry: Registry[P], value: object, info: ValidationInfo) -> P:
    """Validate `{type: name, ...}`, or a bare name, as the class registered under that name."""
    options = {"type": value} if isinstance(value, str) else value
    if not isinstance(options, dict) or not isinstance(options.get("type"), str):
        raise ValueError(f"a {registry.what} needs a `type`, one of: {', '.join(registry.names())}")
    try:
        plugin = registry.get(options["type"])
    except ValueError as error:
        raise mistakes([(("type",), str(error))]) from None
    return plugin.model_validate(options, context=info.context)


def mistakes(found: Iterable[tuple[Location, str]]) -> ValidationError:
    """An error to raise from a validator, for mistakes at places below the value being validated."""
    details = [
        InitErrorDetails(type=PydanticCustomError("mistake", "{text}", {"text": text}), loc=place, input=None)
        for place, text in found
    ]
    return ValidationError.from_exception_data("mistakes", details)


def _causes(errors: list[ErrorDetails]) -> list[ErrorDetails]:
    """Leave out "too short" for a list that is short only because its entries were refused."""
    parents = {error["loc"][:end] for error in errors for end in range(len(error["loc"]))}
    return [error for error in errors if not (error["type"] == "too_short" and error["loc"] in parents)]


def _explain(error: ErrorDetails, model: type[Model]) -> str:
    kind, given = error["type"], error["input"]
    if kind == "extra_forbidden":
        return unknown("key", error["loc"][-1], model.keys())
    if kind == "missing":
        return "this key is required"
    if kind in ("mistake", "value_error"):
        return error["msg"].removeprefix("Value error, ")
    if given is None:
        return "this key has no value"
    if kind in ("too_short", "string_too_short"):
        return "this cannot be empty"
    if kind == "literal_error":
        choices = error["ctx"]["expected"].replace(" or ", ", ").replace("'", "").split(", ")
        return unknown("value", given, choices)
    if expected := _EXPECTED.get(kind.partition("_")[0]):
        return f"expected {expected}, not {_describe(given)}"
    return error["msg"].replace("Input should be", "must be")


def _describe(value: object) -> str:
    if isinstance(value, dict):
        return "a mapping"
    return "a list" if isinstance(value, list) else shorten(repr(value), 40)

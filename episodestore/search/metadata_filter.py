"""Read the filter `metadata` into tests, each of one key."""

from typing import Any, TypedDict

from episodestore.basics import arguments
from episodestore.errors import InvalidInputError, unknown_name

ORDERINGS = ("$gt", "$gte", "$lt", "$lte")
OPERATORS = ("$eq", "$ne", "$in", "$contains", *ORDERINGS)


class KeyTest(TypedDict):
    """It passes when the key's value stands in that relation to any of `operands`."""

    key: str
    operator: str
    operands: list[Any]


def tests_of(metadata: object) -> list[KeyTest]:
    tests = []
    for key, wanted in arguments.json_object(metadata, "metadata").items():
        if key in (*OPERATORS, "$and", "$or", "$not"):
            raise InvalidInputError(
                f"metadata: {key} cannot stand for a key; write as in {{'n': {{'$gt': 1}}}}"
            )
        has_operators = isinstance(wanted, dict) and any(name.startswith("$") for name in wanted)
        for operator, operand in (wanted if has_operators else {"$eq": wanted}).items():
            tests.append(KeyTest(key=key, operator=operator, operands=_operands(operator, operand)))
    return tests


def _operands(operator: str, operand: object) -> list[Any]:
    if operator not in OPERATORS:
        raise unknown_name("metadata operator", operator, OPERATORS)
    if operator in ORDERINGS and type(operand) not in (int, float, str):
        raise arguments.wrong(f"the value of {operator}", "a number or text", operand)
    if operator != "$in":
        return [operand]
    if not isinstance(operand, list):
        raise arguments.wrong("the value of $in", "a list", operand)
    return operand

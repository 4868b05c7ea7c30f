"""Offer a Python function to SQL as a table.

`apsw.ext.make_virtual_module` lets the planner leave out an argument that comes from another
table. A search would then quietly run as the default user.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import apsw

from episodestore.errors import InvalidInputError

Row = Sequence[Any]
# Dear, with few rows: so the planner calls it first, and looks the other tables up by its rows.
COST, ROWS = 1e9, 5


@dataclass
class TableFunction:
    """Both the module and its one table. `function` gets None for a later argument left out."""

    function: Callable[..., Sequence[Row]]
    arguments: Sequence[str]
    columns: Sequence[str]

    def register(self, db: apsw.Connection, name: str) -> None:
        module: Any = self  # apsw's protocol lists the methods for writing too
        db.create_module(
            name, module, use_bestindex_object=True, eponymous_only=True, read_only=True
        )

    def Connect(self, *_: object) -> tuple[str, "TableFunction"]:
        # Under its bare name, a join on `user_id` would pass for the argument.
        hidden = [f"{name}_argument HIDDEN" for name in self.arguments]
        return f"CREATE TABLE x ({', '.join([*hidden, *self.columns])})", self

    def BestIndexObject(self, plan: apsw.IndexInfo) -> bool:
        """Refuses any order of tables in which an argument is not known yet."""
        given: dict[int, int] = {}
        for constraint in range(plan.nConstraint):
            column = plan.get_aConstraint_iColumn(constraint)
            is_equality = plan.get_aConstraint_op(constraint) == apsw.SQLITE_INDEX_CONSTRAINT_EQ
            if is_equality and 0 <= column < len(self.arguments):
                if not plan.get_aConstraint_usable(constraint):
                    return False
                given[column] = constraint
        for place, column in enumerate(sorted(given), 1):
            plan.set_aConstraintUsage_argvIndex(given[column], place)
            plan.set_aConstraintUsage_omit(given[column], True)
        plan.idxNum = sum(1 << column for column in given)
        # A plan for one side of an OR sees no arguments, and must never be the cheapest.
        plan.estimatedCost, plan.estimatedRows = COST if given else COST**3, ROWS
        return True

    def Open(self) -> "_Cursor":
        return _Cursor(self)

    def Disconnect(self) -> None:
        pass


class _Cursor:
    def __init__(self, table: TableFunction) -> None:
        self._table = table
        self._arguments: list[Any] | None = None
        self._rows: Sequence[Row] = []
        self._at = 0

    def Filter(self, given: int, _: object, values: Row) -> None:
        if not given & 1:
            raise InvalidInputError(f"bad SQL: the argument {self._table.arguments[0]} is missing")
        rest = iter(values)
        count = len(self._table.arguments)
        arguments = [next(rest) if given >> column & 1 else None for column in range(count)]
        if arguments != self._arguments:  # an inner loop asks the same again and again
            self._rows = [(*arguments, *row) for row in self._table.function(*arguments)]
            self._arguments = arguments
        self._at = 0

    def Eof(self) -> bool:
        return self._at >= len(self._rows)

    def Column(self, number: int) -> Any:
        return self._rows[self._at][number]

    def Rowid(self) -> int:
        return self._at + 1

    def Next(self) -> None:
        self._at += 1

    def Close(self) -> None:
        pass

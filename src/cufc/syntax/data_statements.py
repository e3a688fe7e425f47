"""The grammar of DATA."""

from dataclasses import dataclass

from cufc.syntax import tree
from cufc.syntax.expressions import Cursor
from cufc.syntax.statement import Statement, parsed_once


@dataclass
class Run:
    count: tree.Expr | None
    is_negated: bool
    value: tree.Expr


@dataclass
class DataSet:
    objects: list[tree.Expr]
    runs: list[Run]


# data := 'data' (list of object '/' list of run '/' [','])+
@parsed_once
def parse_data(statement: Statement) -> list[DataSet]:
    cursor = Cursor(statement, statement.first + 1)
    sets = []
    while cursor.peek():
        objects = cursor.list_of(lambda: _object(cursor))
        cursor.expect("/")
        sets.append(DataSet(objects, cursor.list_of(lambda: _run(cursor))))
        cursor.expect("/")
        cursor.accept(",")
    return sets


# object := implied-do | designator
def _object(cursor: Cursor) -> tree.Expr:
    return cursor.item() if cursor.peek() == "(" else cursor.primary()


# run := [count '*'] ['+' | '-'] primary
def _run(cursor: Cursor) -> Run:
    count = None
    if cursor.peek(1) == "*":
        count = cursor.primary()
        cursor.expect("*")
    sign = cursor.take() if cursor.peek() in ("+", "-") else ""
    return Run(count, sign == "-", cursor.primary())

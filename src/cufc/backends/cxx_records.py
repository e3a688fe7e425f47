"""Derived types in C++. Each is defined after those that it holds."""

from cufc.backends import cxx_expressions as cxx
from cufc.backends.cxx_statements import StatementPrinter
from cufc.ir.types import Record, Storage, size_of


def print_records(printer: StatementPrinter, records: list[Record]) -> None:
    for record in records:
        printer.say(f"struct {cxx.type_name(record)};")
    defined: set[Record] = set()

    def define(record: Record) -> None:
        defined.add(record)
        for field in record.fields:
            inner = field.type.element if isinstance(field.type, Storage) else field.type
            if isinstance(inner, Record) and inner not in defined:
                define(inner)
        with printer.braces(f"struct {cxx.type_name(record)}", "};"):
            for field in record.fields:
                if size_of(field.type):  # nothing is empty in C++
                    printer.say(f"{cxx.declarator(field.type, cxx.name(field.name))};")

    for record in records:
        if record not in defined:
            define(record)

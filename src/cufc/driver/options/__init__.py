"""What the user asked for, which every other part of the driver reads."""

from cufc.driver.options.command_line import (
    C_LANGUAGES,
    STAGES,
    MakeRule,
    Options,
    expanded,
    is_source,
    parse,
)

__all__ = ["C_LANGUAGES", "STAGES", "MakeRule", "Options", "expanded", "is_source", "parse"]

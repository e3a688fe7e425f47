"""What the user asked for, which every other part of the driver reads."""

from cufc.driver.options.command_line import STAGES, expanded, parse
from cufc.driver.options.settings import C_LANGUAGES, MakeRule, Options, is_source

__all__ = ["C_LANGUAGES", "STAGES", "MakeRule", "Options", "expanded", "is_source", "parse"]

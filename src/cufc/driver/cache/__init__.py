"""The user's cache of things that are slow to make."""

from cufc.driver.cache.entries import entry, key_of, locked_entry, remembered, stamp_of

__all__ = ["entry", "key_of", "locked_entry", "remembered", "stamp_of"]

"""The real datasets that ship with kernelviz."""

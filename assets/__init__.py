"""Pictures and lessons that ship with kernelviz."""

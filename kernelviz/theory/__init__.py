"""Margins, mistake bounds and proofs of inseparability."""

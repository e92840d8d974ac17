"""What a reviewer would ask of an estimate, each answered in the same kind of record.

The thresholds decide when to warn. `benchmarks/checks.py` halves and doubles them, as docs/results.md reports.
"""

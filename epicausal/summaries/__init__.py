"""The typed records of what each result says: the content of `summary.json` and of `--json`."""

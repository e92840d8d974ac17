"""What a reviewer would ask of an estimate, each answered in the same kind of record."""

"""Thin click commands. They import `epicausal.api` only when they run."""

"""Labelled arrays to figures, sentences, HTML and PDF."""

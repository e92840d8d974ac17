"""Structural vector autoregressions whose weights move in time: the fits that a search for graphs compares."""

"""From a panel and its options to a checked estimate, by the dynamic model or a level design."""

"""The forecast hubs' files."""

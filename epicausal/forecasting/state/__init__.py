"""What a stream remembers between updates."""

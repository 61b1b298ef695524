"""What a text holds: its language, symbols, chunks and terms."""

"""Times every feature through each interface that has it."""

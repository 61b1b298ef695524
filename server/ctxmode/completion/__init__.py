"""Whole prompts for fill-in-the-middle models, built around code assembly. It is pure too."""

"""Tiny seeded .tflite models, answered by LiteRT. `cases` is the command."""

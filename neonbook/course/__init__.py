"""The course: its notebooks, and what they share."""

"""Readers for what people bring: images, pasted taps and tensor dumps."""

"""Fuzzes the parsers."""

"""Runs the unit and command tests on the plain and the sanitized builds."""

"""Fitness that lives outside the service: its settings, replies and secrets."""

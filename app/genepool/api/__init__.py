"""The HTTP API. It never runs a search and never makes an outbound call."""

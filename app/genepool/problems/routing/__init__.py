"""Routes through places."""

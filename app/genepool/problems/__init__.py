"""The built-in problems. A new module here is found without registration."""

"""What a caller can do with jobs."""

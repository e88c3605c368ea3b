"""Genepool: a REST service that runs genetic-algorithm optimization jobs."""

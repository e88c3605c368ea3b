"""The covariance matrix adaptation evolution strategy (Hansen and Ostermeier, 2001)."""

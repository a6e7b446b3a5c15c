"""Times takt beside its peers. Each module of topics/ has a `run` that yields tables."""

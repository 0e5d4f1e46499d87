"""Plays batches on a Dask cluster. Only `connect` can be imported without Dask."""

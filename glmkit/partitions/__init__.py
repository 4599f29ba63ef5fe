"""Everything that knows Dask: its graphs, and its partitions as a source of rows."""

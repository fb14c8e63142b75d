"""A synthetic card-fraud model, table and spec."""

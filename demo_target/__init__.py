"""A synthetic card-fraud model, table and spec."""

from demo_target.case import CaseFiles, write_case

__all__ = ["CaseFiles", "write_case"]

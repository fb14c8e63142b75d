"""Claims, judged by measurement."""

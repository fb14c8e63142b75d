"""Where a review is started, and past runs are listed."""

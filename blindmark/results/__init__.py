"""A study's analyses put together: as `Results`, as a summary, and as a report."""

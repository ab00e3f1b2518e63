"""From ratings to typed results. A report's results.json is their dump."""

"""Which of a sheet's columns hold the raters, items, sources and ratings."""

"""A study's labels: how they are read, stored and added up."""

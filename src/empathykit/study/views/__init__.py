"""What is worked out from the store each time: who counts, lists, tables and checks."""

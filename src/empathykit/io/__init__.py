"""Files, tables, archives and downloads."""

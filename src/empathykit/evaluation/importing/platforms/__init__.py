"""Each survey platform's export, as a sheet."""

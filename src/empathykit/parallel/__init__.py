"""Work that is shared among cores or machines, and resumes."""

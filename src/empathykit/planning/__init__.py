"""What comes before any rating: power by simulation, and preregistration."""

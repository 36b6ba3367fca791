"""What ilpmine writes: whole or not at all, versioned, and never over a user's work."""

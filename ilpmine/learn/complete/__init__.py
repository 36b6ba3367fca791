"""The complete engine: every rule of a bias, listed without labels."""

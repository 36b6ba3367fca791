"""Two independent rule searches on shared tables and proof. They know modes, not signals."""

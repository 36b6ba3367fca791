"""Test stated rules on a cohort that played no part in choosing them."""

"""Tables: reading them, giving their columns roles, and splitting them."""

"""What checks a conversation's claims, and how well it does so."""

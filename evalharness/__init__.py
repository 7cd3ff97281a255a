"""Compare AI models before release."""

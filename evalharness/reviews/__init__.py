"""People's labels on a random sample of what a judge graded."""

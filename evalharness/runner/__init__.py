"""The main job: from a task to a stored run, and from a run to its test scores."""

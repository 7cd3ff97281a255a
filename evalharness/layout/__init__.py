"""Each result as typed tables and sentences, for the terminal, a report or the viewer to draw."""

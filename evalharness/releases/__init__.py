"""One policy over several runs, with one verdict, report and signature."""

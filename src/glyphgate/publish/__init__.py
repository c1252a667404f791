"""What people read: the run folder, the terminal and the pages."""

"""Find the prompt that a file carries, and the text that a prompt asks for."""

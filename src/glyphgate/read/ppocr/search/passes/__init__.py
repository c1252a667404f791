"""The passes of the search. Each proposes regions or strips to read, and none runs a network."""

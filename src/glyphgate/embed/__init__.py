"""From pixels and prompts to embeddings. `architectures` and `runner` need torch."""

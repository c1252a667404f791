"""From outputs to observations: the text read, embeddings and previews. These are cached."""

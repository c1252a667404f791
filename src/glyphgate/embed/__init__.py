"""Turn pixels and prompts into embeddings. Only `architectures` and `runner` import torch."""

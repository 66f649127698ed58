"""Guards against cold caches, failure loops and relearning. They return plain values."""

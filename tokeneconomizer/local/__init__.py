"""Which prompts a local model may answer, and asking it. Plain values in, plain values out."""

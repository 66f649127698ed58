from tokeneconomizer.base.values import text

__all__ = ["text"]

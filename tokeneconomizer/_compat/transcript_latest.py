from tokeneconomizer.transcript.counts import LONG_TTL, SHORT_TTL

__all__ = ["LONG_TTL", "SHORT_TTL"]

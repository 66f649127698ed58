from tokeneconomizer.host.prompts import PASTE_TAG, as_typed

__all__ = ["PASTE_TAG", "as_typed"]

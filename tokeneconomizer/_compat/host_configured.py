from tokeneconomizer.host.other_hooks import on_output_of as other_output_hooks

__all__ = ["other_output_hooks"]

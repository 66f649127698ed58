from tokeneconomizer.context.carry_over import CLEAR_BYTES as MAX_BYTES
from tokeneconomizer.context.carry_over import Work
from tokeneconomizer.context.carry_over import after_clear as write

__all__ = ["MAX_BYTES", "Work", "write"]

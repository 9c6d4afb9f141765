"""The precision of logits. Importing this module loads no library."""

from enum import Enum, auto


class LogitPrecision(Enum):
    FLOAT32 = auto()
    MODEL = auto()
    """Logits are rounded to the model's dtype, as in lm-eval."""

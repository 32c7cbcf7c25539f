"""Wording that messages share."""


def counted(count: int, noun: str) -> str:
    """Put a count before a noun whose plural ends in s.

    Examples
    --------
    >>> counted(0, "tap"), counted(1, "tap"), counted(4096, "tap")
    ('0 taps', '1 tap', '4,096 taps')
    """
    return f"{count:,} {noun}{'' if count == 1 else 's'}"

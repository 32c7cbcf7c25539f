"""Code as a notebook should show it."""


class Listing(str):
    """Text that shows as it is, without quotation marks."""

    def __repr__(self) -> str:
        return str(self)

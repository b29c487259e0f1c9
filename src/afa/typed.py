"""Text as people type it."""

import unicodedata

# Not NFKC, which would also read 10² as 102.
_NARROW = {wide: wide - 0xFEE0 for wide in range(0xFF01, 0xFF5F)}
# Non-breaking and thin spaces look like any other, and those of no width like none.
PLAIN_SPACES = dict.fromkeys([0xA0, *range(0x2000, 0x200B), 0x202F, 0x3000], " ") | dict.fromkeys(
    [0x200B, 0xFEFF], ""
)


def narrowed(text: str) -> str:
    """With the full-width digits, letters and signs of East Asian keyboards as ordinary ones."""
    return text.translate(_NARROW)


def signed(text: str) -> str:
    """A number whose minus may be a word processor's."""
    return narrowed(text).replace("\N{MINUS SIGN}", "-").replace("\N{EN DASH}", "-")


def as_on_disk(name: str) -> str:
    """Windows and macOS take names that differ in case, or in how an accent is encoded, for one file."""
    return unicodedata.normalize("NFC", name.translate(PLAIN_SPACES)).casefold()

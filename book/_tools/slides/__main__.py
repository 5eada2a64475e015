"""Write one deck for each lecture plan: ``python -m book._tools.slides``."""

from pathlib import Path

from book._tools import stored
from book._tools.site.portable import Addresses

from .deck import write
from .plans import decks


def write_slides(plans: str, folder: Path, at: Addresses) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, slides in decks(plans).items():
        write(slides, folder / f"{name}.pptx", at.site or "../html")  # where `make book` puts it


if __name__ == "__main__":
    folder = stored.ROOT / "_build" / "slides"
    plans = (stored.BOOK / "instructors.md").read_text("utf-8")
    write_slides(plans, folder, Addresses.from_environment())
    print(f"The slides are in {folder}")

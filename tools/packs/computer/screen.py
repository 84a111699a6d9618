"""Wraps Pillow's screen capture."""

from io import BytesIO

from PIL import ImageGrab

from memory.faults import Fault

LARGEST = (3840, 3840)  # chat apps refuse a photo that is much larger


def capture(display: str) -> bytes:
    try:
        image = ImageGrab.grab(xdisplay=display if display.startswith(":") else None)
    except OSError as error:
        raise Fault(f"The screen cannot be read ({error}); run Famulus within the desktop's session.") from None
    image.thumbnail(LARGEST)
    image.save(png := BytesIO(), "PNG")
    return png.getvalue()

"""The process behind `fit_image`. It speaks as `documents_worker` does, and starts without that one's slow imports."""

import base64
import io
import json
import resource
import sys

import pi_heif  # type: ignore[import-untyped]
from PIL import Image, ImageOps

MEMORY_BYTES = 1_000_000_000
IMAGE_SIDE = 1568  # providers scale anything larger down themselves
IMAGE_BYTES = 3_500_000  # under the strictest provider's 5 MB, once in base64
IMAGE_FORMATS = ("JPEG", "PNG", "GIF", "WEBP", "HEIF", "AVIF", "BMP", "TIFF")


def to_image(content: bytes) -> dict[str, str]:
    pi_heif.register_heif_opener()
    try:
        opened = Image.open(io.BytesIO(content), formats=IMAGE_FORMATS)
        opened.thumbnail((IMAGE_SIDE, IMAGE_SIDE))
        upright = ImageOps.exif_transpose(opened).convert("RGBA")
    except Image.DecompressionBombError:
        return {"refused": "it has too many pixels; send a smaller picture"}
    except (OSError, ValueError):
        return {"refused": "the picture is damaged or in a format that I do not know; send a JPEG or PNG"}
    picture = Image.new("RGB", upright.size, "white")
    picture.paste(upright, mask=upright)
    for kind in ("png", "jpeg") if opened.format == "PNG" else ("jpeg",):  # a screenshot's small print stays sharp
        picture.save(saved := io.BytesIO(), kind, quality=88)
        if saved.tell() <= IMAGE_BYTES:
            break
    return {"result": f"{kind}:{base64.b64encode(saved.getvalue()).decode()}"}


if __name__ == "__main__":
    if sys.platform == "linux":  # macOS does not enforce it
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    sys.stdin.buffer.readline()  # a picture's name and type say nothing that its bytes do not
    print(f"\n{json.dumps(to_image(sys.stdin.buffer.read()))}")

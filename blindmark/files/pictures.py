"""A picture as it is stored and sent: its pixels, and nothing of the file that it came in."""

import re
import warnings
from base64 import b64encode
from collections.abc import Callable, Iterable
from contextlib import suppress
from io import BytesIO
from typing import TYPE_CHECKING, Any

from blindmark.errors import BadInput
from blindmark.files import limits
from blindmark.text import pictures_in

if TYPE_CHECKING:
    from PIL.Image import Image

# Gives the picture that has this SHA-256, if it is held.
Pictures = Callable[[str], bytes | None]
_FORMATS = ("PNG", "JPEG", "GIF", "WEBP")
_START = re.compile(rb"\x89PNG|\xff\xd8\xff|GIF8|RIFF....WEBP", re.DOTALL)
_EXACT_BYTES = limits.MB // 2
_SMALLER = "Save it smaller."


def no_pictures(_: str) -> None:
    """For a sheet that has none."""


def held(texts: Iterable[str], pictures: Pictures) -> dict[str, bytes]:
    """The pictures that these texts name, by hash, in the order in which they come."""
    named = dict.fromkeys(name for text in texts for name in pictures_in(text))
    return {name: data for name in named if (data := pictures(name))}


def format_of(data: bytes) -> str:
    return "png" if data.startswith(b"\x89PNG") else "jpeg"


def data_address(data: bytes) -> str:
    return f"data:image/{format_of(data)};base64,{b64encode(data).decode()}"


def address_in(value: object) -> str | None:
    """That of a picture which a table holds as bytes, alone or as Hugging Face's data sets do."""
    data = value.get("bytes") if isinstance(value, dict) else value
    return data_address(data) if isinstance(data, bytes) and _START.match(data) else None


def check_bytes(size: int) -> None:
    if size > limits.PICTURE_BYTES:
        raise BadInput(f"is over the limit of {limits.PICTURE_BYTES // limits.MB} MB", fix=_SMALLER)


def cleaned(data: bytes) -> bytes:
    """The same picture, upright and in sRGB, with no metadata.

    A file's format can tell which model made it, so the pixels alone choose the new one: PNG,
    which is exact, or a fine JPEG for a photograph that would be too heavy to send.
    """
    frames, timing = _frames(data)
    first, *rest = frames
    if rest:
        return _saved(first, "PNG", save_all=True, append_images=rest, duration=timing, loop=0)
    if first.getchannel("A").getextrema() != (255, 255):
        return _saved(first, "PNG")
    opaque = first.convert("RGB")
    exact = _saved(opaque, "PNG", compress_level=3)
    if len(exact) <= _EXACT_BYTES or max(first.size) > 65_500:  # the longest side of a JPEG
        return exact
    light = _saved(opaque, "JPEG", quality=92, subsampling=0)
    return light if 2 * len(light) < len(exact) else exact


def _frames(data: bytes) -> tuple[list["Image"], list[float]]:
    """Each frame, and the milliseconds for which it is shown."""
    from PIL import Image

    too_large = BadInput(f"is over the limit of {limits.PICTURE_PIXELS:,} pixels", fix=_SMALLER)
    frames, timing = [], []
    try:
        with (
            warnings.catch_warnings(action="ignore"),
            Image.open(BytesIO(data), formats=_FORMATS) as image,
        ):
            # A camera's further frames are previews and depth maps.
            length = 1 if image.format == "MPO" else getattr(image, "n_frames", 1)
            if image.width * image.height * length > limits.PICTURE_PIXELS:
                raise too_large
            for at in range(length):
                image.seek(at)
                frames.append(_pixels(image))
                timing.append(image.info.get("duration") or 100)
    except Image.DecompressionBombError:
        raise too_large from None
    except (OSError, ValueError, SyntaxError, EOFError):
        cause = "is not a PNG, JPEG, GIF or WebP picture, or is damaged"
        raise BadInput(cause, fix="Save it again as one of those.") from None
    return frames, timing


def _pixels(image: "Image") -> "Image":
    from PIL import Image, ImageCms, ImageOps

    frame = ImageOps.exif_transpose(image)
    if frame.mode.startswith("I"):  # 16 bits, which a plain conversion would clip to white
        frame = frame.point(lambda value: value / 257).convert("L")
    shown = frame.convert("RGBA")
    # With no profile, or a garbled one, a browser takes the colours as they are.
    with suppress(ImageCms.PyCMSError):
        theirs = ImageCms.getOpenProfile(BytesIO(image.info.get("icc_profile") or b""))
        mode = {"GRAY": "L", "CMYK": "CMYK"}.get(theirs.profile.xcolor_space.strip(), "RGB")
        ours = ImageCms.buildTransform(theirs, ImageCms.createProfile("sRGB"), mode, "RGB")
        colours = ours.apply(frame.convert(mode))
        shown = Image.merge("RGBA", (*colours.split(), shown.getchannel("A")))
    shown.info = {}
    return shown


def _saved(image: "Image", format: str, **options: Any) -> bytes:
    image.save(file := BytesIO(), format, **options)
    return file.getvalue()

"""Still pictures, upright and in 8 bits."""

import math
import struct
import warnings
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import Any, BinaryIO

import cv2
import numpy as np
import PIL.Image
import PIL.ImageOps
lazy from PIL.TiffImagePlugin import BITSPERSAMPLE, IMAGELENGTH, IMAGEWIDTH, ImageFileDirectory_v2

from afa.arrays import FloatArray, Image
from afa.atomic import cached_by_version
from afa.errors import InputError
from afa.media.depth import white_of

SUFFIXES = {
    ".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".webp", ".pgm", ".ppm", ".avif", ".heic", ".heif",
}  # fmt: skip
# Pillow goes by content, and would hand PostScript under any name to another program.
_FORMATS = ("PNG", "JPEG", "BMP", "TIFF", "WEBP", "PPM", "AVIF", "HEIF")
PICTURE_RATE = 25  # frames a second, for playing what has no times
MAX_MEGAPIXELS = 120  # above a 108-megapixel phone's photographs
_AS_THEY_ARE = ("L", "RGB", "I", "F")
_SUBFILE, _MOST_THUMBNAILS = 254, 16  # a TIFF's tag, whose lowest bit marks a thumbnail
_SAMPLED_FRAMES = 8
_SEVERAL = "it holds several pictures; save each as a file in one folder, and use --frames"

# MAX_MEGAPIXELS is the limit that counts; Pillow would warn from 89.
warnings.filterwarnings("ignore", category=PIL.Image.DecompressionBombWarning)


def is_picture(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES


def read_picture(path: Path, white: float = 0) -> Image:
    """A grey or RGB array turned as its EXIF tag says. Callers may share it, so they copy it to draw.

    One of more than 8 bits takes `white` for its brightest level, unless it is plainly brighter.
    """
    levels = _levels(path)
    if levels.dtype == np.uint8:
        return levels
    return (
        (np.nan_to_num(levels) * np.float32(255 / max(white, white_of(levels))))
        .clip(0, 255)
        .round()
        .astype("u1")
    )


def white_of_series(paths: Sequence[Path]) -> float:
    """One for all its frames, so that a dark one is not made brighter than the rest."""
    with suppress(InputError):  # the frame's own turn will tell of it
        if len(paths) > 1 and _levels(paths[0]).dtype != np.uint8:
            return max(white_of(_levels(path)) for path in paths[:: -(-len(paths) // _SAMPLED_FRAMES)])
    return 0


def _levels(path: Path) -> Any:
    try:
        return _decoded(path)
    except PIL.Image.DecompressionBombError:
        raise InputError(f"{path}: larger than the limit of {MAX_MEGAPIXELS} megapixels") from None
    except PIL.UnidentifiedImageError:
        raise InputError(f"{path}: not a picture that can be read") from None
    except (
        OSError,
        SyntaxError,
        ValueError,
        EOFError,
        TypeError,
        IndexError,
        struct.error,
        cv2.error,
    ) as error:
        raise InputError(f"{path}: cannot be read: {getattr(error, 'strerror', None) or error}") from None


@cached_by_version  # a photograph is measured, and then compared with the resting face
def _decoded(path: Path) -> Any:
    import_module("pillow_heif.HeifImagePlugin")  # for an iPhone's photographs; videos start sooner without
    with path.open("rb") as file:
        head = file.read(32)
        is_deep = (
            _is_deep_tiff(file, head) if head[:2] in (b"II", b"MM") else head[1:4] + head[24:25] == b"PNG\x10"
        )
    if not (is_deep and head[:2] in (b"II", b"MM")):
        with PIL.Image.open(path, formats=_FORMATS) as picture:
            _check_size(*picture.size)
            if picture.format in ("PNG", "WEBP") and getattr(picture, "is_animated", False):
                raise ValueError(_SEVERAL)
            if not is_deep:
                PIL.ImageOps.exif_transpose(picture, in_place=True)
                return np.asarray(picture if picture.mode in _AS_THEY_ARE else picture.convert("RGB"))
    # Pillow keeps only the high byte of each colour, and reads no colours in floating point.
    levels = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_ANYDEPTH | cv2.IMREAD_ANYCOLOR)
    if levels is None:
        raise PIL.UnidentifiedImageError
    return levels[..., 2::-1] if levels.ndim == 3 else levels


def _is_deep_tiff(file: BinaryIO, head: bytes) -> bool:
    """Whether it has more than 8 bits a sample. Thumbnails aside, it must have one page."""
    tags = ImageFileDirectory_v2(head[: 16 if head[2] == 43 else 8])
    pages = list[dict[int, Any]]()
    for _ in range(_MOST_THUMBNAILS):
        if not tags.next:
            break
        file.seek(tags.next)
        tags.load(file)
        pages += [] if pages and tags.get(_SUBFILE, 0) & 1 else [dict(tags)]
    if len(pages) != 1:
        raise ValueError(_SEVERAL if pages else "it has no page")
    _check_size(pages[0].get(IMAGEWIDTH, 0), pages[0].get(IMAGELENGTH, 0))
    return bool(np.max(pages[0].get(BITSPERSAMPLE, 1)) > 8)


def _check_size(width: int, height: int) -> None:
    if width * height > MAX_MEGAPIXELS * 1e6:
        raise PIL.Image.DecompressionBombError


class ArrayFrame:
    """What a frame can say from its upright `pixels`, grey or RGB."""

    pixels: Image
    start_s, damaged = 0.0, False

    @property
    def size(self) -> tuple[int, int]:
        return self.pixels.shape[1], self.pixels.shape[0]

    def luma(self) -> tuple[Image, FloatArray]:
        return self.grey(), np.eye(3)

    def grey(self) -> Image:
        return self.pixels if self.pixels.ndim == 2 else cv2.cvtColor(self.pixels, cv2.COLOR_RGB2GRAY)

    def rgb(self) -> Image:
        return self.pixels if self.pixels.ndim == 3 else cv2.cvtColor(self.pixels, cv2.COLOR_GRAY2RGB)


@dataclass(frozen=True)
class HeldFrame(ArrayFrame):
    """An array as a frame."""

    pixels: Image
    number: int
    time_s: float = math.nan
    progress: float = 0.0

    def __post_init__(self) -> None:
        shape = getattr(self.pixels, "shape", ())
        if len(shape) < 2 or shape[2:] not in ((), (3,)) or 0 in shape or self.pixels.dtype != np.uint8:
            raise InputError("a frame is an array of uint8: height × width if grey, or × 3 if RGB")
        # The tracker keeps the last frame, and a camera's driver may write the next one over it.
        object.__setattr__(self, "pixels", np.array(self.pixels, order="C"))


@dataclass
class Picture(ArrayFrame):
    """A picture file as a frame."""

    path: Path
    number: int
    time_s: float = math.nan
    progress: float = 1.0
    white: float = 0  # of its series

    @cached_property
    def pixels(self) -> Image:  # type: ignore[override]
        return read_picture(self.path, self.white)

"""Still pictures, upright and in 8 bits."""

import math
import warnings
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from pathlib import Path

import cv2
import numpy as np
import PIL.Image
import PIL.ImageOps

from afa.arrays import FloatArray, Image
from afa.atomic import cached_by_version
from afa.errors import InputError

SUFFIXES = {
    ".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".webp", ".pgm", ".ppm", ".avif", ".heic", ".heif",
}  # fmt: skip
# Pillow goes by content, and would hand PostScript under any name to another program.
_FORMATS = ("PNG", "JPEG", "BMP", "TIFF", "WEBP", "PPM", "AVIF", "HEIF")
PICTURE_RATE = 25  # frames a second, for playing what has no times
MAX_MEGAPIXELS = 120  # above a 108-megapixel phone's photographs

# MAX_MEGAPIXELS is the limit that counts; Pillow would warn from 89.
warnings.filterwarnings("ignore", category=PIL.Image.DecompressionBombWarning)


def is_picture(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES


def read_picture(path: Path) -> Image:
    """A grey or RGB array turned as its EXIF tag says. Callers may share it, so they copy it to draw."""
    try:
        return _decoded(path)
    except PIL.Image.DecompressionBombError:
        raise InputError(f"{path}: larger than the limit of {MAX_MEGAPIXELS} megapixels") from None
    except PIL.UnidentifiedImageError:
        raise InputError(f"{path}: not a picture that can be read") from None
    except (OSError, SyntaxError, ValueError, EOFError) as error:
        raise InputError(f"{path}: cannot be read: {getattr(error, 'strerror', None) or error}") from None


@cached_by_version  # a photograph is measured, and then compared with the resting face
def _decoded(path: Path) -> Image:
    import_module("pillow_heif.HeifImagePlugin")  # for an iPhone's photographs; videos start sooner without
    with PIL.Image.open(path, formats=_FORMATS) as picture:
        if picture.width * picture.height > MAX_MEGAPIXELS * 1e6:
            raise PIL.Image.DecompressionBombError
        PIL.ImageOps.exif_transpose(picture, in_place=True)
        if picture.mode.startswith("I"):  # 16-bit grey, which convert() would clip to white
            levels = np.asarray(picture, np.uint16)
            bits = max(int(levels.max()).bit_length(), 8)  # a laboratory camera fills only 10 or 12
            return cv2.convertScaleAbs(levels, alpha=255 / (2**bits - 1))
        return np.asarray(picture if picture.mode in ("L", "RGB") else picture.convert("RGB"))


class ArrayFrame:
    """What a frame can say from its upright `pixels`, grey or RGB."""

    pixels: Image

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

    @cached_property
    def pixels(self) -> Image:  # type: ignore[override]
        return read_picture(self.path)

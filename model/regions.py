"""The last step of the paper's pipeline: square regions around findings, for a person to check."""

from collections.abc import Sequence
from pathlib import Path

from PIL import ImageChops

from .decoding import PANORAMA_WIDTH
from .finder import Decoded
from .records import Sighting


def save_regions(decoded: Decoded, found: Sequence[Sighting], size: int, stem: Path) -> None:
    """Findings are placed in fractions of the file, cropped or not.

    `size` is in pixels of a panorama 2048 wide, or of a photo as the model reads it.
    """
    image, camera = decoded.image, decoded.camera
    nominal = PANORAMA_WIDTH * camera.degrees_across / 360 if camera else decoded.canvas.width
    half = size / 2 * image.width / nominal
    stem.parent.mkdir(parents=True, exist_ok=True)
    for rank, one in enumerate(found, start=1):
        x, y = round(one.x * image.width), round(one.y * image.height)
        source = image
        if decoded.canvas.wraps:
            source, x = ImageChops.offset(image, image.width // 2 - x, 0), image.width // 2
        region = source.crop((x - half, y - half, x + half, y + half)).resize((size, size))
        region.save(stem.with_name(f"{stem.name}_{rank}.jpg"), quality=90)

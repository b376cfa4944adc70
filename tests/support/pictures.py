"""Pictures of one colour, which say whose they are wherever a file can."""

from base64 import b64decode, b64encode
from io import BytesIO
from pathlib import Path

from PIL import Image

from tests.conftest import write_csv

RED, GREEN, BLUE, BLACK = (255, 0, 0), (0, 255, 0), (0, 0, 255), (0, 0, 0)
MAKER = b"made by pixelsmith"


def picture(colour, format="PNG", size=(40, 30), **options):
    exif = Image.Exif()
    exif[0x0131] = MAKER.decode()
    options = {"exif": exif, "comment": MAKER, "lossless": True} | options
    Image.new("RGB", size, colour).save(file := BytesIO(), format, **options)
    return file.getvalue() + MAKER


def saved(path, colour):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_bytes(picture(colour, Path(path).suffix[1:]))
    return path


def address(colour):
    return f"data:image/png;base64,{b64encode(picture(colour)).decode()}"


def colour_of(data):
    data = b64decode(data.partition(",")[2]) if isinstance(data, str) else data
    return Image.open(BytesIO(data)).convert("RGB").getpixel((0, 0))


def colours_sent(messages):
    parts = (part for each in messages for part in each["content"] if isinstance(part, dict))
    return [colour_of(part["image_url"]["url"]) for part in parts if "image_url" in part]


def drawings(cli, more=""):
    """Two models' edits of a black picture, side by side. Red is always pixelsmith's."""
    Path("study.toml").write_text(f'rubric = "preference"\nshow = ["before"]\n{more}')
    before = saved("in/before.gif", BLACK).removeprefix("in/")
    made = {"pixelsmith": ("png", RED), "daubmaster": ("webp", BLUE)}
    rows = []
    for model, (ending, colour) in made.items():
        for number in range(2):
            saved(f"in/{model}/{number}.{ending}", colour)
            row = {"question": f"Brighten it, take {number}", "before": before, "model": model}
            rows.append(row | {"response": f"{model}/{number}.{ending}"})
    cli("import", "responses", write_csv("in/rows.csv", rows))

from io import BytesIO

import numpy as np
import pytest
from PIL import Image, ImageCms

from blindmark.files.pictures import cleaned
from blindmark.sheets.masks import Masker
from blindmark.text import MARK
from tests.support.pictures import BLUE, MAKER, RED, picture


def through(image, format="PNG", **options):
    image.save(file := BytesIO(), format, **options)
    return Image.open(BytesIO(cleaned(file.getvalue())))


def test_the_same_pixels_are_the_same_bytes_whatever_file_they_came_in():
    [data] = {cleaned(picture(RED, format)) for format in ("PNG", "GIF", "WEBP")}
    photo = cleaned(picture(RED, "JPEG"))
    for each in (data, photo):
        assert MAKER not in each
        assert (Image.open(BytesIO(each)).format, Image.open(BytesIO(each)).info) == ("PNG", {})


def test_a_photograph_that_was_taken_sideways_is_upright():
    image = Image.new("RGB", (2, 1), RED)
    image.putpixel((1, 0), BLUE)
    exif = Image.Exif()
    exif[0x0112] = 6  # to be turned clockwise
    assert np.asarray(through(image, exif=exif)).tolist() == [[list(RED)], [list(BLUE)]]


def test_depth_transparency_and_motion_keep_their_looks():
    assert through(Image.new("I;16", (2, 2), 0x8080)).getpixel((0, 0)) == (128, 128, 128)
    assert through(Image.new("RGBA", (2, 2), (*RED, 9))).getpixel((0, 0)) == (*RED, 9)
    first, second = (Image.new("RGB", (2, 2), colour) for colour in (RED, BLUE))
    moving = through(first, "GIF", save_all=True, append_images=[second], duration=250)
    moving.seek(1)
    assert (moving.getpixel((0, 0))[:3], moving.info["duration"]) == (BLUE, 250)


def test_a_colour_profile_is_applied_and_then_dropped():
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = srgb.replace(b"rXYZ", b"....").replace(b"bXYZ", b"rXYZ").replace(b"....", b"bXYZ")
    shown = through(Image.new("RGB", (2, 2), RED), icc_profile=swapped)
    assert (shown.getpixel((0, 0)), shown.info) == (pytest.approx(BLUE, abs=1), {})
    garbled = through(Image.new("RGB", (2, 2), RED), icc_profile=b"no profile")
    assert garbled.getpixel((0, 0)) == RED


def test_a_heavy_photograph_is_made_light_and_hardly_changed():
    ramp = np.linspace(20, 220, 700)[:, None, None] + np.zeros((700, 700, 3))
    pixels = (ramp + np.random.default_rng(1).normal(0, 2, ramp.shape)).astype(np.uint8)
    light = through(Image.fromarray(pixels))
    assert light.format == "JPEG"
    assert np.abs(np.asarray(light, int) - pixels).mean() < 2


def test_a_hash_that_spells_a_name_is_not_masked():
    marker, masker = MARK + "ada4" + "0a" * 30, Masker(["ada4", "ada"], [])
    assert masker.mask(f"{marker}\nBy ada4", "", its_own=False) == f"{marker}\nBy [name hidden]"
    assert not masker.names_a_model(marker)

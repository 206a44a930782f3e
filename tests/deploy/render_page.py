"""Renders lines of text: render_page.py IMAGE LINE... One line has the narrow margin that a recognizer expects."""

import sys

from PIL import Image, ImageDraw, ImageFont, ImageOps

path, *lines = sys.argv[1:]
image = Image.new("L", (1000, 100 * len(lines)))
ImageDraw.Draw(image).text((0, 0), "\n".join(lines), 255, ImageFont.load_default(40), spacing=30)
ImageOps.invert(ImageOps.expand(image.crop(image.getbbox()), 40 if len(lines) > 1 else 8)).convert("RGB").save(path)

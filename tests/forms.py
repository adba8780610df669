"""Documents in Pillow's own font, which the pair network's training never saw."""

import numpy as np
from PIL import Image, ImageDraw, ImageFont

ITEMS = ["Bread", "Apples", "Green tea", "Candles", "Rice", "Notebook", "Olive oil", "Soap", "Batteries", "Honey"]
TOTAL_BOX = (430, 1090, 580, 1130)


def receipt(seed, total=None, size=(620, 1500)):
    """One shop's template. The seed picks the items; `total` overrides the sum."""
    rng, page = np.random.default_rng(seed), Image.new("RGB", size, (250, 249, 244))
    draw, body = ImageDraw.Draw(page), ImageFont.load_default(26)
    draw.text((310, 90), "CORNER STORE", "black", ImageFont.load_default(56), "mm")
    for row, line in enumerate(
        ["14 Example Street, Sampletown", "Open daily from 8 to 20", "Till 3, served by no. 117"]
    ):
        draw.text((310, 170 + 38 * row), line, "black", body, "mm")
    prices = rng.uniform(1, 30, 16)
    for row, price in enumerate(prices):
        draw.text((50, 330 + 45 * row), f"{rng.integers(1, 9)} x {rng.choice(ITEMS)}", "black", body)
        draw.text((570, 330 + 45 * row), f"{price:.2f}", "black", body, "ra")
    draw.line((50, 1070, 570, 1070), "black", 2)
    draw.text((50, 1095), "Total due", "black", body)
    draw.text((570, 1095), total or f"{prices.sum():.2f}", "black", body, "ra")
    for row, line in enumerate(["Returns within 30 days", "Keep this slip as proof", "Thank you, come again"]):
        draw.text((310, 1260 + 60 * row), line, "black", body, "mm")
    return np.asarray(page)


def text_page(seed):
    """Close lines of small print, whose keypoints all look alike."""
    rng, page = np.random.default_rng(seed), Image.new("RGB", (900, 1270), "white")
    draw, body = ImageDraw.Draw(page), ImageFont.load_default(17)
    for top in range(90, 1180, 28):
        draw.text((80, top), "".join(rng.choice(list("aaeeoonnrstum "), 88)), "black", body, stroke_width=0.3)
    return np.asarray(page)

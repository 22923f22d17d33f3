"""Reading a page without a browser."""

import base64
import json
import re
import zlib
from html import unescape


def text_of(html):
    html = re.sub(r"<(script|style)\b.*?</\1>", "", html, flags=re.DOTALL)
    return " ".join(unescape(re.sub("<[^>]*>", " ", html)).split())


def headline_of(html):
    """Its tone and its words."""
    return re.search(r'class="banner (\w+)".*?<h1>(.*?)</h1>', html).groups()


def records_of(html):
    blocks = re.findall(r'data-keys="[^"]*">([^<]*)<', html)
    return {k: v for block in blocks for k, v in json.loads(zlib.decompress(base64.b64decode(block))).items()}


def evidence_of(html):
    """For each cell, the most telling first, its exchanges. One that is not in the page is None."""
    records = records_of(html)
    cells = (record for record in records.values() if "probe" in record)
    return [[records.get(each["key"]) for each in cell["exchanges"]] for cell in cells]

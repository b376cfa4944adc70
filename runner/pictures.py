"""Putting pictures into a request as it is sent. What is stored has only their markers."""

import json
from collections.abc import Iterator
from typing import Any

from blindmark.files.pictures import Pictures, data_address
from blindmark.text import MARK, split_at_pictures


def with_pictures(body: str, pictures: Pictures) -> str:
    if MARK not in body:
        return body
    request = json.loads(body)
    for message in request["messages"]:
        if MARK in message["content"]:
            message["content"] = list(_parts(message["content"], pictures))
    return json.dumps(request, ensure_ascii=False)


def _parts(content: str, pictures: Pictures) -> Iterator[dict[str, Any]]:
    for text, data in split_at_pictures(content, pictures):
        if data:
            yield {"type": "image_url", "image_url": {"url": data_address(data)}}
        elif text.strip():
            yield {"type": "text", "text": text.strip("\n")}

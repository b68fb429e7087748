"""Stored replies in the shapes that services write, and a target for them."""

import json

from pydantic import BaseModel


class Item(BaseModel):
    name: str
    qty: int = 1


def answer(number):
    return json.dumps({"name": f"item {number}", "qty": number})


def item(number):
    return Item(name=f"item {number}", qty=number)


def chat(text, finish="stop", **message):
    return {
        "id": "chatcmpl-1",
        "object": "chat.completion",
        "created": 0,
        "model": "gpt-4.1-mini",
        "choices": [
            {
                "index": 0,
                "message": {"role": "assistant", "content": text, **message},
                "finish_reason": finish,
            }
        ],
        "usage": {"prompt_tokens": 10, "completion_tokens": 4, "total_tokens": 14},
    }


def openai_line(id, body, status=200):
    body = chat(body) if isinstance(body, str) else body
    response = {"status_code": status, "request_id": "req_1", "body": body}
    return {"id": "batch_req_1", "custom_id": id, "response": response, "error": None}


def expired_line(id):
    error = {
        "code": "batch_expired",
        "message": "This request could not be executed before the window expired.",
    }
    return {"id": "batch_req_1", "custom_id": id, "response": None, "error": error}


def anthropic_line(id, block, stop="end_turn"):
    content = [{"type": "text", "text": block} if isinstance(block, str) else block]
    usage = {"input_tokens": 10, "output_tokens": 4}
    message = {
        "type": "message",
        "role": "assistant",
        "content": content,
        "stop_reason": stop,
        "usage": usage,
    }
    return {"custom_id": id, "result": {"type": "succeeded", "message": message}}


def gemini(text, finish="STOP"):
    return {
        "candidates": [{"content": {"parts": [{"text": text}], "role": "model"}, "finishReason": finish}],
        "usageMetadata": {"promptTokenCount": 10, "candidatesTokenCount": 4, "totalTokenCount": 14},
    }


def jsonl(records):
    return b"".join(
        (line if isinstance(line, bytes) else json.dumps(line).encode()) + b"\n" for line in records
    )


def write(path, records):
    path.write_bytes(jsonl(records))
    return path


def read(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]

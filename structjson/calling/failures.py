"""The SDK's errors as failures that the ladder knows, with every key taken out."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from functools import partial

import httpx2
import openai

from structjson.calling.keys import redact_json
from structjson.calling.steps import Send
from structjson.providers import Failure, Host, classify

WIRE_ERRORS = (openai.APIError, httpx2.RequestError, TimeoutError, UnicodeEncodeError)


def diagnose(error: Exception, send: Send) -> tuple[Failure, Exception | None]:
    """What went wrong, and the SDK's error made anew: the original's frames and body may hold a key."""
    link = send.leg.link
    hide = partial(link.redact, send=send)
    request = httpx2.Request("POST", link.url)
    place = link.url.netloc.decode()
    if isinstance(error, UnicodeEncodeError):
        return Failure("other", "the request holds a lone surrogate, which cannot be sent"), None
    if isinstance(error, openai.APIStatusError):
        return _refused(error, request, link.host, hide)
    if isinstance(error, openai.APITimeoutError | httpx2.TimeoutException | TimeoutError):
        return Failure("timeout", f"no complete reply from {place}"), openai.APITimeoutError(request)
    if isinstance(error, openai.APIError) and not isinstance(error, openai.APIConnectionError):
        body = redact_json(error.body, hide)
        cause = openai.APIError(hide(error.message), request, body=body)
        return classify(None, {"error": body}, host=link.host), cause
    detail = hide(f"{place}: {error.__cause__ or error}")
    return Failure("connection", detail), openai.APIConnectionError(message=detail, request=request)


def _refused(
    error: openai.APIStatusError, request: httpx2.Request, host: Host, hide: Callable[[str], str]
) -> tuple[Failure, Exception]:
    status, text = error.status_code, ""
    with suppress(httpx2.ResponseNotRead):  # The SDK may give up on the body of a 429.
        text = hide(error.response.text)
    headers = {
        name: hide(value)
        for name, value in error.response.headers.items()
        if not name.startswith(("content-", "set-cookie")) and (name + value).isascii()
    }
    response = httpx2.Response(status, headers=headers, text=text, request=request)
    cause = type(error)(hide(error.message), response=response, body=redact_json(error.body, hide))
    if response.has_redirect_location:
        return Failure("other", f"redirected to {headers['location']}; correct base_url", status), cause
    return classify(status, text, headers, host=host), cause

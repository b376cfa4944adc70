"""Conversations, in the forms that chat APIs and data sets write them, read as the same turns.

Each key of a turn or a part is taken out as it is read, and whatever is left is counted. So a
format that gains a field loses nothing unsaid.
"""

import ast
import json
import re
import warnings
from collections import Counter
from contextlib import suppress
from typing import Any

import msgspec

from blindmark.errors import BadInput
from blindmark.files import limits
from blindmark.files.picture_cells import picture_at
from blindmark.files.tables.records import are_turns
from blindmark.files.tools.arguments import laid_out, result_text
from blindmark.text import storable

Part = dict[str, Any]
USER, ASSISTANT, SYSTEM, TOOL = "user", "assistant", "system", "tool"
_ROLES = {
    **dict.fromkeys((USER, "human", "prompter"), USER),
    **dict.fromkeys((ASSISTANT, "gpt", "model", "ai", "bot", "chatbot"), ASSISTANT),
    **dict.fromkeys((SYSTEM, "developer"), SYSTEM),
    **dict.fromkeys((TOOL, "function", "observation", "ipython"), TOOL),
}
_TEXT = ("text", "input_text", "output_text", "refusal", "logs", "text_plain")
_THOUGHT = ("reasoning", "thinking", "redacted_thinking", "summary_text", "reasoning_text")
_FOUND = ("search_result", "web_search_result")
_CALL = re.compile(r"\w+_call|(\w+_)?tool_use|executable_code")
_RESULT = re.compile(r"\w+_call_(output|response)|(\w+_)?tool_result|function_response")
_MEDIA = re.compile(
    r"(input_|output_)?(image|audio|video|file|document)(_url|_file)?"
    r"|computer_screenshot|blob|uri|inline_data|file_data|data"
)
_ADDRESSES = ("url", "uri", "image_url", "image", "file_uri", "path", "file_id")
# What only a program reads.
_BOOKKEEPING = {
    *("id", "call_id", "type", "role", "status", "index", "model", "source", "detail", "phase"),
    *("signature", "thought_signature", "cache_control", "encrypted_content", "internal", "view"),
    *("response_metadata", "usage_metadata", "finish_reason", "logprobs", "tool_type", "caller"),
}
AS_TURNS = 'Write them as [{"role": "user", "content": "…"}, {"role": "assistant", …}].'


class Called(msgspec.Struct):
    number: int
    name: str
    arguments: str = ""


class Message(msgspec.Struct):
    """One turn, whatever its format was."""

    role: str
    content: str = ""
    calls: list[Called] = []
    result_of: int | None = None
    reasoning: str = ""


class Reader:
    """Reads one conversation into `turns`, and counts what is `left_out` of them by its name."""

    def __init__(self) -> None:
        self.turns: list[Message] = []
        self.left_out = Counter[str]()
        self._open: Message | None = None  # the turn that a further part joins
        self._waiting: list[tuple[Message, Any, Called]] = []  # calls with no result, by id
        self._calls = 0

    def read(self, turns: list[Any]) -> list[Message]:
        try:
            for turn in turns:
                self._turn(turn)
        except (TypeError, AttributeError, RecursionError, msgspec.ValidationError):
            cause = f"its conversation cannot be read after {len(self.turns)} of its turns"
            raise BadInput(cause, fix=AS_TURNS) from None
        return self.turns

    def _turn(self, given: Any) -> None:
        if isinstance(given, str):  # a list of texts, in which the speakers take turns
            is_reply = self.turns and self.turns[-1].role == USER
            given = {"role": ASSISTANT if is_reply else USER, "content": given}
        turn = _unwrapped(_fields(given))
        kind = turn.get("type", USER if {"content", "parts"} & turn.keys() else "")
        named = str(_take(turn, "role", "from") or (kind if kind in _ROLES else "")).strip().lower()
        if named == "function_call":  # ShareGPT's, which has the call as JSON in its text
            named, turn = ASSISTANT, {"tool_calls": _shared_calls(_take(turn, "value", "content"))}
        if not named:  # an item of the Responses API, which is a part of the model's turn
            self._parts(turn, ASSISTANT)
            return
        role = _ROLES.get(named, named)
        if role == TOOL and "parts" not in turn and not _holds_results(turn.get("content")):
            self._result(turn)
            return
        count, last = len(self.turns), self._open
        if not (last and last.role == role and last.reasoning and not last.content + _names(last)):
            self._open = None
        if thought := _take(turn, "reasoning_content", "reasoning", "thinking"):
            self._think(thought, role)
        self._parts(_take(turn, "content", "parts", "value", "text"), role)
        self._parts(turn.pop("refusal", None) or None, role)
        for address in turn.pop("images", ()):  # Ollama's, and OpenRouter's
            is_part = isinstance(address, dict)
            self._parts(address if is_part else {"type": "image", "data": address}, role)
        for key in ("calls", "tool_calls", "invalid_tool_calls", "function_call"):
            for call in _listed(turn.pop(key, None)):
                self._call(_fields(call), "", is_laid_out=key == "calls")
        if len(self.turns) == count:
            self._speaker(role)
        self._count(turn)

    def _speaker(self, role: str) -> Message:
        if self._open is None or self._open.role != role:
            self._open = Message(role)
            self.turns.append(self._open)
        return self._open

    def _parts(self, content: Any, role: str) -> None:
        for given in _listed(content):
            kind, part = _typed(given)
            if kind in _THOUGHT or part.pop("thought", False):
                self._think(part, role)
            elif kind == "image_generation_call":
                self._parts({"type": "image", "data": part.pop("result", "")}, role)
                self._count(part)
            elif _RESULT.fullmatch(kind) or kind == "code_execution_result":
                self._result(part)
            elif _CALL.fullmatch(kind):
                self._call(part, kind)
            else:
                turn, text = self._speaker(role), self._said(kind, part)
                turn.content = f"{turn.content}\n{text}" if turn.content else text

    def _said(self, kind: str, part: Part) -> str:
        if kind in _TEXT:
            text = _take(part, "text", "content", "logs")
            refusal = part.pop("refusal", "")  # Inspect's only says whether the text is one
            text = "".join(each for each in (text, refusal) if not isinstance(each, bool | None))
        elif kind in _FOUND:
            heading = filter(None, (_take(part, key) for key in ("title", "url", "source")))
            text = "\n".join([*heading, self._within(part.pop("content", None))]).strip()
        elif _MEDIA.fullmatch(kind):
            return self._attached(kind, part)
        else:
            raise BadInput(
                f'its conversation has a part of an unknown type, "{kind[:60]}"',
                fix='Rewrite that part as {"type": "text", "text": "…"}, or take it out.',
            )
        self._count(part)
        return text

    def _attached(self, kind: str, part: Part) -> str:
        for key in ("source", kind):
            if isinstance(part.get(key), dict):
                part |= _fields(part.pop(key))
        if part.get("type") in ("text", "content"):  # a document that is plain text
            pieces = (*map(part.get, ("title", "context")), _take(part, "data", "content"))
            return "\n".join(filter(None, map(self._within, pieces)))
        media = _take(part, "mime_type", "media_type", "modality") or ""
        if re.search("image|screenshot", kind + media):
            data = _take(part, "data", "base64", "content")
            inline = data and f"data:{media if '/' in media else 'image/png'};base64,{data}"
            return picture_at(_take(part, *_ADDRESSES) or inline or "")
        noun = next((each for each in ("audio", "video") if each in kind + media), "file")
        self.left_out["attached file" if noun == "file" else f"{noun} clip"] += 1
        return f"[{noun}]"

    def _think(self, thought: Any, role: str) -> None:
        turn = self._speaker(role)
        turn.reasoning = "\n".join(filter(None, (turn.reasoning, _thought_in(thought))))
        self.left_out["reasoning block"] += 1

    def _call(self, call: Part, kind: str, *, is_laid_out: bool = False) -> None:
        turn, id = self._speaker(ASSISTANT), _take(call, "call_id", "tool_use_id", "id")
        for key in ("function", "custom", "server_tool_call"):
            if isinstance(call.get(key), dict):
                call |= _fields(call.pop(key))
        name = _take(call, "name", "function") or kind.removesuffix("_call")
        results = {key: call.pop(key) for key in _OUTCOMES if key in call}
        if isinstance(call.get("action"), dict):
            call["action"] = _fields(call["action"])
        arguments = _take(call, "arguments", "args", "input", "action")
        call.pop("number", None)
        if arguments is None:  # a built-in tool's arguments are its own keys
            arguments, call = {k: v for k, v in call.items() if k not in _BOOKKEEPING}, {}
        made = Called(self._calls + 1, name, arguments if is_laid_out else laid_out(arguments))
        if not isinstance(made.name, str) or not isinstance(made.arguments, str):
            raise TypeError
        # LangChain lists a call in the provider's own form too.
        twins = (each for by, known, each in self._waiting if by is turn and id and known == id)
        if any((each.name, each.arguments) == (name, made.arguments) for each in twins):
            return
        self._calls += 1
        turn.calls.append(made)
        # An id may be used again, so the latest turn's calls come first.
        self._waiting.insert(sum(by is turn for by, *_ in self._waiting), (turn, id, made))
        self._count(call)
        if results:
            self._result(results | {"id": id, "name": name})

    def _result(self, result: Part) -> None:
        id = _take(result, "tool_call_id", "tool_use_id", "call_id", "id")
        name, number = _take(result, "name", "function", "tool_name"), result.pop("result_of", None)
        fitting = [each for each in self._waiting if id and each[1] == id] or [
            each for each in self._waiting if not (id and each[1]) and name in (None, each[2].name)
        ]
        if fitting and number is None:
            self._waiting.remove(fitting[0])
            number = fitting[0][2].number
        said = _take(
            result, "content", "response", "server_tool_call_response", "value", *_OUTCOMES[:-1]
        )
        # Gemini takes only an object, so any other result is wrapped in one.
        if isinstance(said, dict) and len(said) == 1 and said.keys() <= {"output", "result"}:
            [said] = said.values()
        text = "\n".join(filter(None, map(self._within, (said, result.pop("parts", None)))))
        error = _take(result, "error", "is_error") or result.get("status") == "error"
        if error or result.pop("outcome", "OUTCOME_OK") != "OUTCOME_OK":
            why = error.get("message", error) if isinstance(error, dict) else error
            lines = ("" if isinstance(why, bool) else result_text(why), text)
            text = "\n".join(dict.fromkeys(filter(None, lines)))
            text = text if text.lower().startswith("error") else f"Error: {text}".strip()
        self.turns.append(Message(TOOL, text, result_of=msgspec.convert(number, int | None)))
        self._open = None
        self._count(result)

    def _within(self, content: Any) -> str:
        """A result's text. It may be parts, or any data of the tool's own."""
        if not any(_is_said(each) for each in _listed(content) if isinstance(each, dict)):
            return result_text(content)
        return result_text("\n".join(self._said(*_typed(each)) for each in _listed(content)))

    def _count(self, rest: Part) -> None:
        unread = (key for key, value in rest.items() if value and key not in _BOOKKEEPING)
        self.left_out.update(f'"{key[:40]}" field' for key in unread)


# Where a built-in tool's call holds its own result.
_OUTCOMES = ("output", "outputs", "result", "results", "error")


def _snake(key: str) -> str:
    return re.sub(r"(?<=[a-z])[A-Z]", r"_\g<0>", key).replace("-", "_").lower()


def _fields(given: Any) -> Part:
    """A copy to take from, in one spelling. SDKs and Parquet write null for what is absent."""
    return {_snake(key): value for key, value in given.items() if value is not None}


def _take(part: Part, *keys: str) -> Any:
    """The value of the first of these keys that has one."""
    present = [key for key in keys if key in part]
    filled = [key for key in present if part[key]] or present
    return part.pop(filled[0]) if filled else None


def _listed(content: Any) -> list[Any]:
    if content is None:
        return []
    return content if isinstance(content, list) else [content]


def _names(turn: Message) -> str:
    return "".join(call.name for call in turn.calls)


def _typed(given: Any) -> tuple[str, Part]:
    """A part with its type. Gemini's have none, and are known by their one key."""
    if not isinstance(given, dict):
        return "text", {"text": given if isinstance(given, str) else json.dumps(given)}
    part = _fields(given)
    if "type" in part:
        return _snake(part["type"]), part
    kind = next((key for key in part if key not in _BOOKKEEPING and key != "thought"), "text")
    if "text" in part or not isinstance(part.get(kind), dict):
        return "text" if "text" in part else kind, part
    return kind, _fields(part.pop(kind)) | part


def _is_said(part: Part) -> bool:
    """Whether it is a part of what was said, and not a tool's data that happens to have a type."""
    kind = part.get("type")
    if kind in _TEXT:
        return isinstance(part.get("text", part.get("logs")), str)
    holds = {*_ADDRESSES, "source", "data", "base64", kind} - {"path"}
    is_media = isinstance(kind, str) and _MEDIA.fullmatch(kind) and holds & part.keys()
    return kind in _FOUND or bool(is_media) or any(map(part.get, ("inline_data", "inlineData")))


def _holds_results(content: Any) -> bool:
    parts = content if isinstance(content, list) else []
    return any(_RESULT.fullmatch(_typed(each)[0]) for each in parts)


def _thought_in(thought: Any) -> str:
    if isinstance(thought, dict):
        if thought.get("redacted"):  # then the reasoning is ciphertext
            return _thought_in(thought.get("summary"))
        return _thought_in(_take(thought, "reasoning", "thinking", "text", "content", "summary"))
    if isinstance(thought, list):
        return "\n".join(filter(None, map(_thought_in, thought)))
    return thought if isinstance(thought, str) else ""


def _unwrapped(turn: Part) -> Part:
    """LangChain saves a turn inside another object, and the provider's own keys inside that."""
    if "lc" in turn or (turn.get("type") in (*_ROLES, "chat") and "data" in turn):
        inner = _fields(_take(turn, "kwargs", "data"))
        named = str(_listed(turn.get("id", ""))[-1]).removesuffix("Message").lower()
        turn = {"type": named or turn["type"]} | inner
    more = _fields(turn.pop("additional_kwargs", {}))
    if turn.get("tool_calls") or turn.get("invalid_tool_calls"):
        more = {key: more[key] for key in more.keys() - {"tool_calls", "function_call"}}
    return more | {key: value for key, value in turn.items() if value or key not in more}


def _shared_calls(text: str) -> Any:
    with suppress(ValueError):
        return json.loads(text)
    return {"name": "function", "arguments": text}


def literal(cell: str) -> Any:
    """A list in a cell, as JSON or as Python prints it. None if it is neither."""
    cell = cell.strip()
    if cell.startswith("[") and cell.endswith("]"):
        with suppress(ValueError, RecursionError):
            return json.loads(cell, strict=False)
        faults = (ValueError, SyntaxError, TypeError, MemoryError, RecursionError)
        with suppress(*faults), warnings.catch_warnings(action="ignore"):
            return ast.literal_eval(cell) if len(cell) < limits.MB else None
    return None


def listed_in(cell: str) -> list[Any]:
    """The list in a cell as plain JSON, or an empty one."""
    with suppress(ValueError, TypeError, RecursionError):
        if isinstance(listed := literal(cell), list):
            return list(json.loads(storable(json.dumps(listed, ensure_ascii=False))))
    return []


def messages_in(cell: str) -> list[Message]:
    """The turns in a cell that may hold any text; or none."""
    listed = listed_in(cell)
    return Reader().read(listed) if are_turns(listed) else []


def conversation(messages: list[Message]) -> str:
    """The question that some messages put: the only turn, or every turn with its speaker."""
    turns = [message for message in messages if message.role != SYSTEM]
    if len(turns) == 1:
        return turns[0].content
    return "\n\n".join(f"{turn.role}: {turn.content}" for turn in turns)

"""How each vendor's API words what the scripted model says. A dialect returns a content type and the content."""

import json
import uuid

TOKEN_COUNT = {"input_tokens": 10, "totalTokens": 10}


def spoken_at(path):
    endings = {
        "/chat/completions": _chat_completions,
        "/messages": _messages,
        "/responses": _responses,
        ":generateContent": _generate_content,
        ":streamGenerateContent": _generate_content,
    }
    return next((dialect for ending, dialect in endings.items() if path.partition("?")[0].endswith(ending)), None)


def tools_offered(body):
    """Codex may also offer them as items of its input, and in namespaces."""
    names, pending = [], [body, *(item for item in body.get("input", ()) if isinstance(item, dict))]
    while pending:
        holder = pending.pop()
        for tool in (*(holder.get("tools") or ()), *holder.get("functionDeclarations", ())):
            if "tools" in tool or "functionDeclarations" in tool:
                pending.append(tool)
            else:
                names.append(tool.get("function", tool).get("name") or tool.get("type") or json.dumps(tool))
    return names


def _chat_completions(say, request):
    calls = [
        {"index": index, "id": _id("call"), "type": "function", "function": _function(name, arguments)}
        for index, (name, arguments) in enumerate(say.calls)
    ]
    message = {"role": "assistant", "content": say.text} | ({"tool_calls": calls} if calls else {})
    reason = "length" if say.is_cut_short else "tool_calls" if calls else "stop"
    choice = {"index": 0, "delta" if request.body.get("stream") else "message": message, "finish_reason": reason}
    completion = {"id": _id("chatcmpl"), "model": request.body["model"], "choices": [choice]}
    return _events(completion, "[DONE]") if request.body.get("stream") else _whole(completion)


def _messages(say, request):
    blocks = [{"type": "text", "text": say.text}] if say.text else []
    blocks += [{"type": "tool_use", "id": _id("toolu"), "name": name, "input": given} for name, given in say.calls]
    ending = {"stop_reason": "max_tokens" if say.is_cut_short else "tool_use" if say.calls else "end_turn"}
    usage = {"input_tokens": 10, "output_tokens": 10}
    message = {"id": _id("msg"), "type": "message", "role": "assistant", "model": request.body["model"], "usage": usage}
    if not request.body.get("stream"):
        return _whole(message | {"content": blocks} | ending)
    events = [{"type": "message_start", "message": message | {"content": []}}]
    for index, block in enumerate(blocks):
        if block["type"] == "text":
            empty, delta = block | {"text": ""}, {"type": "text_delta", "text": block["text"]}
        else:
            empty = block | {"input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        events += [
            {"type": "content_block_start", "index": index, "content_block": empty},
            {"type": "content_block_delta", "index": index, "delta": delta},
            {"type": "content_block_stop", "index": index},
        ]
    return _events(*events, {"type": "message_delta", "delta": ending, "usage": usage}, {"type": "message_stop"})


def _responses(say, _):
    content = [{"type": "output_text", "text": say.text}]
    items = [{"type": "message", "id": _id("msg"), "role": "assistant", "content": content}] if say.text else []
    items += [_response_call(*call) for call in say.calls]
    response = {"id": _id("resp"), "usage": {"input_tokens": 10, "output_tokens": 10, "total_tokens": 20}}
    cut = {
        "type": "response.incomplete",
        "response": response | {"incomplete_details": {"reason": "max_output_tokens"}},
    }
    return _events(
        {"type": "response.created", "response": response},
        *({"type": "response.output_item.done", "item": item} for item in items),
        cut if say.is_cut_short else {"type": "response.completed", "response": response},
    )


def _response_call(name, given):
    """A name may be `namespace.tool`. Text in place of arguments goes to a free-form tool."""
    namespace, _, name = name.rpartition(".")
    call = {"call_id": _id("call")} | ({"namespace": namespace} if namespace else {})
    if isinstance(given, str):
        return call | {"type": "custom_tool_call", "name": name, "input": given}
    return call | {"type": "function_call", **_function(name, given)}


def _generate_content(say, request):
    parts = [{"text": say.text}] if say.text else []
    parts += [{"functionCall": {"name": name, "args": arguments}} for name, arguments in say.calls]
    candidate = {
        "content": {"role": "model", "parts": parts},
        "finishReason": "MAX_TOKENS" if say.is_cut_short else "STOP",
    }
    usage = {"promptTokenCount": say.context_tokens, "candidatesTokenCount": 10}
    usage["totalTokenCount"] = sum(usage.values())
    answer = {"candidates": [candidate], "usageMetadata": usage}
    return _events(answer) if ":stream" in request.path else _whole(answer)


def _function(name, arguments):
    return {"name": name, "arguments": json.dumps(arguments)}


def _id(kind):
    return f"{kind}_{uuid.uuid4().hex}"


def _whole(content):
    return "application/json", json.dumps(content)


def _events(*events):
    def framed(event):
        if isinstance(event, str):
            return f"data: {event}\n\n"
        return (f"event: {event['type']}\n" if "type" in event else "") + f"data: {json.dumps(event)}\n\n"

    return "text/event-stream", "".join(map(framed, events))

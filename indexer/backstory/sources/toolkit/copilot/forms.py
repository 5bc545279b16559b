"""What the user answered to a question, a form or a plan."""

import re
from collections.abc import Iterator
from typing import Any

from backstory.domain import Choice, Outcome
from backstory.sources.toolkit import calls
from backstory.sources.toolkit.calls import Request, Result, Tool
from backstory.sources.toolkit.values import as_list, as_object, as_objects, as_text, field, first_text, joined_text

_ANSWER_LABEL = re.compile(r"User (?:responded|selected):\s*")
_PLAN_REFUSAL = "Plan not approved"
_AFTER_FEEDBACK = "\n\nPlease update the plan"


def recorded(response: dict[str, Any]) -> Result | None:
    """None for a kind of response that is not known."""
    match response.get("responseKind"):
        case "ask_user":
            return Result(Outcome.APPLIED, choices=tuple(_filled_in(response, as_object(response.get("content")))))
        case "user_input":
            question, answer = first_text(response, "question"), first_text(response, "answer")
            return Result(Outcome.APPLIED, choices=(calls.choice(question, [answer], response.get("choices")),))
        case "exit_plan_mode" if response.get("approved") is True:
            return Result(Outcome.APPLIED)
        case "exit_plan_mode":
            return Result(Outcome.REJECTED, reason=first_text(response, "feedback"))
    return None


def as_told_to_the_model(request: Request, completion: dict[str, Any]) -> Result:
    """For logs that record no response. A question that the user left unanswered succeeds too, with a note."""
    told = joined_text(field(completion, "result", "content"))
    if request.tool is Tool.PLAN:
        feedback = told.partition("User feedback:")[2].partition(_AFTER_FEEDBACK)[0]
        return Result(Outcome.REJECTED, reason=feedback) if told.startswith(_PLAN_REFUSAL) else Result(Outcome.APPLIED)
    if not (label := _ANSWER_LABEL.match(told)):
        return Result(Outcome.APPLIED)
    form, answer = request.arguments, told[label.end() :]
    if values := _listed_values(form, first_text(completion["result"], "detailedContent")):
        return Result(Outcome.APPLIED, choices=tuple(_filled_in(form, values)))
    question = request.text("question", "message")
    return Result(Outcome.APPLIED, choices=(calls.choice(question, [answer], form.get("choices")),))


def _fields(form: dict[str, Any]) -> dict[str, Any]:
    return as_object(field(form, "requestedSchema", "properties"))


def _listed_values(form: dict[str, Any], listing: str) -> dict[str, str]:
    """Each field's value follows its name, at the start of a line."""
    names = "|".join(map(re.escape, _fields(form)))
    _, *pieces = re.split(rf"\n({names}): ", listing) if names else [""]
    return dict(zip(pieces[::2], pieces[1::2], strict=True))


def _filled_in(form: dict[str, Any], values: dict[str, Any]) -> Iterator[Choice]:
    message, fields = first_text(form, "message"), _fields(form)
    for name, value in values.items():
        schema = as_object(fields.get(name))
        question = f"{message} ({first_text(schema, 'title', 'description') or name})" if len(fields) > 1 else message
        labels = _labels(as_object(schema.get("items")) or schema)
        picked = map(_spelled, value if isinstance(value, list) else [value])
        yield calls.choice(question, [labels.get(each, each) for each in picked], list(labels.values()))


def _labels(schema: dict[str, Any]) -> dict[str, str]:
    """The options as the user saw them, by their values."""
    if schema.get("type") == "boolean":
        return {"true": "Yes", "false": "No"}
    if options := as_objects(schema.get("oneOf") or schema.get("anyOf")):
        return {_spelled(option.get("const")): first_text(option, "title", "const") for option in options}
    values, names = (list(map(_spelled, as_list(schema.get(key)))) for key in ("enum", "enumNames"))
    return dict(zip(values, names if len(names) == len(values) else values, strict=True))


def _spelled(value: Any) -> str:
    return str(value).lower() if isinstance(value, bool | int | float) else as_text(value)

"""Tell a prompt that says what the work is from one that only lets it go on."""

import re

_FILLERS = frozenset(
    """y yes yeah yep yup ok okay k sure fine good great perfect nice cool right correct agreed agree approved approve
    lgtm sounds looks please pls thanks thank you go ahead on for with do it that this them these those all both the
    and now then so let lets s us i we can continue proceed resume keep going carry next try again retry implement
    apply make fix change changes plan option step start finish done from where left off a b c d one first second
    works is to me what whats hi hello hey there commit push tool loaded""".split()
)
_POINTERS = frozenset(
    """above accept actions address agent agents any approach are as at bugs comments complete create critical
    did doing execute findings five fixes found four going has have high how identified important
    improvement improvements in issue issues item items last medium mentioned minor of open options order
    other others parallel phase point points pr priority problems progress proposal proposed pull
    recommendation recommendations recommended remaining request resolve rest seven six status steps
    subagents suggested suggestion suggestions task tasks team teams third three top two up use using you
    your""".split()
)
_WORD = re.compile(r"[^\W\d_]+")
_OPENING = 200
_FIRST_UNSPACED_SCRIPT = "\u0e00"
_LONGEST_WORD, _LONGEST_UNSPACED_WORD = 12, 4


def says_nothing(prompt: str) -> bool:
    """As "yes, go ahead", "commit" and "hello" do. So does a single short word, in any language."""
    words = _WORD.findall(prompt[:_OPENING].lower())
    if len(words) == 1:
        return len(words[0]) <= (_LONGEST_WORD if max(words[0]) < _FIRST_UNSPACED_SCRIPT else _LONGEST_UNSPACED_WORD)
    return _FILLERS.issuperset(words)


def only_points(prompt: str) -> bool:
    """As "fix the top three items" and "how is it going?" do, which name no work of their own."""
    return says_nothing(prompt) or _POINTERS.issuperset(set(_WORD.findall(prompt[:_OPENING].lower())) - _FILLERS)

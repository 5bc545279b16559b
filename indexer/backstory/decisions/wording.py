"""How English states a choice, a reason, a refusal or a doubt. Patterns take text that `plain` has prepared."""

import re

_CODE = re.compile(r"`[^`\n]*`|\"[^\"\n]{1,200}\"|“[^”\n]{1,200}”")
_DESCRIBED_CODE = re.compile(r"^(\W*(?:\w+:\s+)?_+\s*)[—–:-](?=\s+(?:stop|skip|drop)\b)", re.IGNORECASE)
"""In "`cleanup.py`: drop old rows", the verb says what the code does, and opens no clause that could refuse."""


def plain(text: str) -> str:
    """Of the same length, in lower case, with emphasis blanked and with what is in code or quotes masked."""
    masked = _CODE.sub(lambda found: "_" * len(found[0]), text).replace("*", " ").replace("’", "'")
    masked = _DESCRIBED_CODE.sub(r"\1 ", masked)
    lower = masked.lower()
    return lower if len(lower) == len(masked) else "".join(letter.lower()[0] for letter in masked)


def _any(pattern: str) -> re.Pattern[str]:
    """Whitespace is for layout, and `~` stands for a space."""
    return re.compile("".join(pattern.split()).replace("~", " "))


_OPENING = r"^\W*(?:(?:no|nope|ok|okay|actually|also|and|but|so|please|wait|hmm|then|yes)\W+)*"
_CLAUSE = rf"(?:{_OPENING}|[:;,—–]\s*|~-~)"

CONTRAST = _any(r"""
    \b(?:instead~of|rather~than|as~opposed~to|in~place~of|in~favou?r~of)\b
    | \b(?:prefer|favou?r|chose|choose|picked|pick)\w*~[^.;]{1,80}?~over\b
""")
WEAK_CONTRAST = _any(r"""
    (?:,~|\(|[—–]~?)not~(?!just|only|yet|even|sure|all\b) | \binstead\b(?!~of) | \bno~longer\b
    | \b(?:replac|swap)\w*~[^.;]{1,100}?~(?:with|for|by)\b
    | \b(?:switch|mov|migrat|convert|chang)\w*~[^.;]{0,60}?\bfrom~[^.;]{1,60}?~(?:to|→)~
""")
REASON = _any(r"""
    \b(?:because|since(?!~(?:then|last|yesterday|\d|(?:the~)?\w+\s*(?:[,.;)]|$)))|so~that|given~that|due~to|(?<=[,;]~)otherwise
    | in~order~to|as~(?:we|it|they|this)\b
    | (?:to|which|that~way~we)~
      (?:avoid|prevent|keep|save|reduce|allow|preserve|minimi[sz]e|maintain|simplify|guarantee|stay|protect)s?
    | (?:avoiding|preventing|ensuring|preserving|keeping)
    | for~(?:\w+~)?(?:safety|simplicity|consistency|clarity|compat\w*
      | performance|readability|security|speed|reliability|portability)
    | (?:reason|rationale|why)\s*:)
""")
WEAK_REASON = _any(r"~so~(?:the|it|we|they|you|a|an|users?|each|all|no)\b | ~[—–]~|~--~ | \b(?:matching|to~ensure)\b")
JUSTIFICATION = _any(r"""
    ^\W*(?:this|that|it|these|they|which)(?:~\w+)??~
    (?:way|ensures?|avoids?|prevents?|keeps?|allows?|lets|makes?|gives?|fits?|saves?|reduces?
      | preserves?|eliminates?|removes?|means|matches|will)\b
    | ^\W*(?:this|that|it)(?:~is|'s)~ | ^\W*(?:reason|rationale|why|because|otherwise)\b
""")
COMMITMENT = _any(r"""
    \b(?:decided|decision~is|settled~on|opted|chose|going~with|go~with|went~with|stick(?:ing)?~with|agreed
    | deliberately|intentionally|on~purpose|by~design
    | the~(?:\w+~)?(?:fix|solution|approach|remedy|plan)~(?:here~)?(?:is|was|will~be)
      (?!~(?:now~|already~)?(?:in~place|done|complete|ready|applied|working|correct|committed|live)))\b
""")
DECLARATION = _any(r"""
    \b(?:we|i)(?:'ve|~have)?~(?:decided|settled~on|agreed|opted) | \b(?:we'll|we~will|let's)~(?:go|stick)~with\b
    | \bfrom~now~on\b
""")
INTENT = _any(r"""
    \b(?:we'll|we~will|let's|lets~(?:use|go|keep)|(?:we|i|user)~(?:want|prefer)s?|i'd~(?:rather|prefer)|should|must|belongs?
    | the~goal~is|from~now~on|never|always)\b
""")
CHOICE = _any(rf"""
    (?:{_CLAUSE}|\b(?:i'll|i~will|i'm|i've|i|we|let~me)~(?:just~)?)
    (?:us(?:e|ing)|keep(?:ing)?|kept|switch(?:ing|ed)?|pick(?:ed)?|go~for)~
    | \bthe~(?:correct|right|better|best)~\w+~[^.]{{0,30}}\bis\b
""")
RESTRICTION = _any(rf"{_CLAUSE}(?:keep|only|prefer|leave|stay|default~to)\b | \b(?:for~now|only)\b")
REFUSAL = _any(rf"""
    {_CLAUSE}(?:(?:we|i|you|let'?s|i'll|we'll)~)?
    (?:don'?t|do~not|never|stop|avoid|skip|drop|forget(?:~about)?|no~need~(?:to|for)|no~more)\b
    (?!~(?:know|see|understand|think|forget|worry|have|get|care|mind|hesitate|remember))
    | \b(?:(?:we|you|i)~(?:should~not|shouldn'?t|must~not|won'?t|will~not|(?:are|am)~not~going~to)
    | let'?s~not|(?:we're|i'm)~not~going~to|decided~(?:against|not~to)|ruled~out|rejected(?=\s*:))\b
""")
OMISSION = _any(r"^\W*no~(?!changes?\b|other\b|new~files?\b|[^.]*\b(?:yet|exists?|found)\b)(?=\w) | :\s+no\b")
RECOMMENDATION = _any(r"""
    \b(?:i(?:'d|~would)?~(?:recommend|suggest|propose|go~with)|my~(?:recommendation|suggestion|pick)
    | recommend(?:ation|ed)\s*:
    | (?:best|better|simplest|cleanest|right)~(?:option|approach|fix|way|choice)~(?:here~)?(?:is|would))
""")
ASSENT = _any(r"""
    ^\W*(?:yes|yep|yeah|yup|sure|ok(?:ay)?(?=\W*$|\W+(?:do|go|let))|agreed?|sounds~(?:good|great|right)
    | go~(?:ahead|for~it|with~(?:that|it|your))|(?:please~|let'?s~)?do~(?:it|that|this)|please~do|lgtm
    | looks~(?:good|right)|approved?|proceed|makes~sense|good~idea)\b(?!\W+but\b)
""")
DISSENT = _any(r"""
    ^\W*(?:no|nope|nah|wait|actually|stop|wrong|not~(?:that|this|like)|that'?s~(?:wrong|not)|i~disagree)\b
""")
DECLINE = _any(r"""
    ^\W*(?:no|nope|nah|not~now|not~yet|don'?t|let'?s~not|skip~(?:it|that))
    (?=\s*$|\s*[,.!;:—-]|~thanks|~need|~do~that)
""")
YES_OR_NO = _any(r"^\W*(?:yes|yep|yeah|yup|sure|no|nope|nah)\b")
PICK = _any(r"""
    ^\W*(?P<alone>[a-f1-6])\W*$ | ^\W*(?P<letter>[b-f])(?=\s*[,:)—–-]|~(?:but|please|because|since)\b)
    | ^\W*(?:(?:yes|ok|okay|let'?s|i'd|i|we|please|just|think|then)\W+)*
      (?:(?:go(?:ing)?~(?:with|for)|start~with|use|do|take|pick|choose|prefer|want|like|try|implement)~)?
      (?:option|approach|alternative)\W+(?P<named>[a-f1-6])\b(?!~(?:is|was|would|won't|does|seems|looks|and|or|vs)\b)
    | (?<!not~)(?<!n't~)\bgo~(?:with|for)~(?P<chosen>[a-f1-6])(?=\W*$|\s*[,:)—–-]|~(?:but|please|because|since)\b)
""")
LEANING = _any(r"""
    ^\W*(?:this|these|that|those|it|they|both|instead|so|then|therefore|however|but|otherwise|same|the~(?:fix|same))\b
""")
HEDGE = _any(r"""
    \b(?:maybe|perhaps|might|could|possibly|i~wonder|what~if|not~sure|whether|either|alternatively
    | optionally|consider|tbd|one~option|another~option|option~[a-d1-4]|if~(?:we|you|i)\b|would)\b
""")
NARRATION = _any(r"""
    \b(?:let~me|i'll|i~will|i~need~to|let's|i~should|i'm~going~to|i'm)~(?:\w+~){0,2}?
    (?:(?:double-)?check|read|look|see|verify|(?:re-?)?runn?|find|search|explor|examin|inspect|start|review|test|try
      | confirm|investigat|wait|debug|grep|letting)(?:e|ing)?\b
    | \bi'm~\w+ing~(?:\S+~){0,3}(?:tests?|suite)\b
""")
FORMALITY = _any(r"""
    (?:\W*(?:(?:all~)?done|understood|got~it|agreed|ok(?:ay)?|right|perfect|great|excellent|fixed|makes~sense
    | (?:good|great|fair|smart)(?:~(?:point|catch|idea|call|question|choice))?|you(?:'re|~are)~(?:\w+~)?right
    | (?:now~)?(?:i~)?(?:see|found|understand)(?:~it|~the~\w+(?:~cause)?)?(?:~now)?|clean~build
    | (?:the~)?(?:build|(?:all~)?(?:\d+~)?tests)~(?:succeed|pass)\w*(?:~with~\w+~\w+)?
    | the~\w+~is~(?:in~place|written|done|complete|ready))\b){1,6}\W*
""")
"""A run of them can be read in many ways, so matching one of any length would take exponential time."""
NEXT_MOVE = _any(r"""
    \W*(?:(?:now,?~)?let~me~(?:\w+~)??(?:check|verify|look|see|read|run|find|confirm|know)\b
    | (?:now,?~)?let~me~\w+~(?:it|that|this|them|both)(?:~now)?\W*$)
""")
REPORT = _any(r"\b(?:here(?:'s|~is|~are)|summary|what~(?:was~)?(?:changed|added|done)|changes|commit(?:ted)?|pr)\b")
"""It announces what was done, and says nothing of any one item."""
QUESTION = _any(r"^(?:does|is|are|can|why|how|what|which|where)~[^.]*$")
"""As it is typed in haste, in lower case and without its mark."""
HOUSEKEEPING = _any(r"""
    \b(?:commit(?:ted|ting)?|push(?:ed)?|stag(?:e|ed|ing)|lint\w*|formatt(?:er|ing)|typecheck\w*|changelog|typo|unused
    | pre-existing|tests?~(?:\w+~)?(?:pass|fail)\w*|failing~tests?|assertions?|indentation|imports?|sub-?agents?
    | (?:full|whole|entire|updated)~file|\w+~tool~is|them~in~parallel|feature~branch|(?:from|at|on)~line~\d+)\b
""")
ONE_OFF = _any(r"""
    \b(?:don'?t|do~not|no~need~to)\b[^.;]{0,60}\b(?:yet|anything|just~\w+|right~now|this~time)\b
    | \b(?:don'?t|do~not|no~need~to)~(?:\w+ly~)?(?:run|ask|wait|stop|guess|explain|apologi[sz]e|bother|start|continue)\b
    | \b(?:let'?s|we~need~to)~(?:talk|discuss|think)\b
""")
PROBLEM = _any(r"""
    \b(?:currently|today|the~current|right~now|the~(?:bug|problem|issue|error)|root~cause|fail(?:s|ed|ing)?|breaks?
    | broken|crash\w*|cause[sd]?|(?:is|are|was)~(?:wrong|missing)|blocks|leaks?|silently|hard~to|cannot|can't
    | incorrectly|redundantly|wrongly)\b
""")
PROPOSAL = _any(r"""
    \b(?:could|we~(?:should|can|will|might|may|need~to|ought~to|want~to|plan~to)|we'll|let'?s|i(?:'d|~would)~like|i'll
    | going~to|i~(?:propose|suggest|recommend|want~to|plan~to)|(?:how|what)~about|what~if|why~not|why~don't~we
    | (?:should|shall)~(?:we|i)|the~(?:plan|idea|proposal)~is|it~would~be|worth~\w+ing)\b
    | ^\W*(?:todo|idea|proposal|suggestion|consider|maybe)\b | ^\[~\]
""")
INSTRUCTION = _any(rf"{_OPENING}(?:use|add|switch|move|put|store|keep|replace|adopt|introduce|migrate|try)~")
NEGATION = _any(
    r"(?<!why~)\b(?:not|never|no|without|avoid\w*|stop\w*|remov\w+|drop\w*|reject\w*|away~from|rid~of)\b | n't\b(?!~we)"
)

RETROSPECT = _any(r"\b(?:was|were|had|used~to|previously|formerly|considered|tried)\b")

PROPOSALS_TITLE = _any(r"""
    \b(?:proposals?|proposed|ideas?|plans?|to-?do|next~steps|roadmap|suggestions?)\W*$
    | ^\W*(?:proposal|plan|idea|rfc)\b
""")
GO_AHEAD = _any(r"\b(?:looks?~(?:good|right|ok)|proceed|ready~to|go~ahead|continue|(?:can|may)~i)\b")
VERSION_CONTROL = _any(r"""
    ^\W*(?:yes\W+|just~)?(?:(?:commit|push|stash|rebase)(?!-|~(?:notification|message|model|hash|sha|log))
    | (?:merge|work|stay)~(?:\w+~)?(?:to|into|on)~(?:main|master)
    | (?:create|open)~(?:a~)?(?:pr|pull~request|(?:new~)?branch|worktree))\b
""")
DECISIONS_TITLE = _any(r"\b(?:decisions?|decided|trade-?offs?|rationale|design~choices?|key~choices?)\b")
REFUSALS_TITLE = _any(r"\b(?:non-?goals?|out~of~scope|rejected|alternatives~considered|not~doing|won'?t~do)\b")
REMEDY_TITLE = _any(r"""
    ^\W*(?:the~|proposed~|recommended~|chosen~|our~)?
    (?:approach|solution|fix|goal|strategy|design|recommendation|resolution)\W*(?:$|:)
""")
BACKGROUND_TITLE = _any(r"^\W*(?:the~)?(?:context|background|problem|motivation|overview|summary|why)\b")
DIAGNOSIS_TITLE = _any(r"\b(?:root~causes?|current~(?:state|behaviou?r)|findings|analysis|options?|pros|cons)\b")
CHECKS_TITLE = _any(r"\b(?:verif\w+|tests?|testing|validation~steps|acceptance|checklist|open~questions|next~steps)\b")

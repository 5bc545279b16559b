"""Score search by a language model's grades."""

from collections.abc import Sequence
from functools import partial

import click
from msgspec import Struct

from backstory.distillation import grading
from backstory.distillation.asking import Asker
from backstory.distillation.grading import GRADED_DEPTH, Agreement, Grades, JudgedScore
from backstory.distillation.tokens import tokens_in
from backstory.history import History
from backstory.progress import Progress, Stage
from backstory.redaction.redactor import Redactor
from backstory.search.evaluation import Case
from backstory.search.searcher import Method
from backstory.text.plain import counted, one_line
from backstory_server.cli.asking import agrees_to_send, reporting_failures
from backstory_server.cli.output import print_json, progress_bars


class _Report(Struct):
    model: str
    scores: list[JudgedScore]
    agreement: Agreement | None
    ungraded: int
    """Queries that are left out of the scores, since the model failed on them."""


def judge_search(
    history: History, asker: Asker, cases: Sequence[Case], methods: Sequence[Method], *, yes: bool, as_json: bool
) -> None:
    searches, redact = grading.searched(history.searcher, cases, methods), Redactor(history.config.settings.redact)
    asked = [
        each for search in searches for each in grading.gradings(history.library, search, redact, asker.context_tokens)
    ]
    what = f"To send: each query, with excerpts of its top {GRADED_DEPTH} sessions by each method."
    if asked and not agrees_to_send(asker, what, len(asked), sum(tokens_in(each.prompt) for each in asked), yes=yes):
        raise SystemExit(1)
    grades: Grades = {}
    with reporting_failures(asker):
        try:
            with progress_bars(even_if_brief=True) as show:
                for done, each in enumerate(asked):
                    show(Progress(Stage.JUDGING, done, len(asked)))
                    # A session may have been forgotten since the prompts were made.
                    if all(map(history.library.session, each.sessions)):
                        grades |= asker.ask(each.prompt, partial(grading.checked_grades, each)) or {}
        finally:
            if graded := grading.wholly_graded(searches, grades):
                scores = [grading.judged_score(graded, grades, method) for method in methods]
                report = _Report(asker.model.name, scores, grading.agreement(graded, grades), len(cases) - len(graded))
                (print_json if as_json else _print)(report)


def _print(report: _Report) -> None:
    click.secho(f"{'':<10}{'hit@1':>8}{'hit@3':>8}   as judged by {one_line(report.model)}", bold=True)
    for score in report.scores:
        click.echo(f"{score.method:<10}{score.hit_1:>8.3f}{score.hit_3:>8.3f}")
    if report.ungraded:
        click.echo(f"\nLeft out as ungraded: {report.ungraded:,} of the queries.")
    if agreed := report.agreement:
        hits = counted(agreed.both + agreed.neither + agreed.only_judge + agreed.only_labels, "hit")
        click.echo(
            f"\nThe judge agrees with the labels on {agreed.share:.0%} of {hits}. Relevant to both: {agreed.both}, "
            f"to the judge alone: {agreed.only_judge}, by the labels alone: {agreed.only_labels}."
        )
    for score in report.scores:
        click.secho(f"\n{score.method}: {len(score.misses)} of {score.queries} not first", bold=True)
        for miss in score.misses:
            place = f"rank {miss.rank}" if miss.rank else f"not in {GRADED_DEPTH}"
            click.echo(f"  line {miss.line:<4}{place:<11}{one_line(miss.query, 70)}")

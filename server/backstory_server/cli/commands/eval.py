from pathlib import Path

import click

from backstory.distillation.asking import Asker
from backstory.errors import ModelUnavailableError
from backstory.indexing.pipeline import Pipeline
from backstory.indexing.steps.step import Phase
from backstory.search.evaluation import DEPTH, Score, evaluate, read_cases
from backstory.search.searcher import Method
from backstory.text.plain import one_line
from backstory_server.cli import options
from backstory_server.cli.judging import judge_search
from backstory_server.cli.opening import caught_up
from backstory_server.cli.output import note, print_json, progress_bars


@click.command("eval")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--judge", is_flag=True, help="Have your language model grade the top hits. It needs no `sessions`.")
@click.option("--yes", "-y", is_flag=True, help="With --judge: do not ask before sending.")
@options.no_vectors
@options.as_json
@options.everything
@options.workspace
def command(
    file: Path, judge: bool, yes: bool, no_vectors: bool, as_json: bool, everything: bool, workspace: str
) -> None:
    """Score search on your own queries, each against the history of its date.

    FILE has one query a line: {"query": "…", "sessions": ["ID"], "date": "2026-03-01"}
    """
    with caught_up(workspace, everything) as history:
        cases = read_cases(file, history.library, history.scope, needs_labels=not judge)
        asker = Asker(history.config, history.library) if judge else None
        methods = [Method.KEYWORDS]
        try:
            if not no_vectors and history.models.embedding:
                with progress_bars() as report:
                    history.models.obtain(report)
                    Pipeline(history, report).run(Phase.MEANING)
                methods += [Method.VECTORS, Method.BOTH]
        except ModelUnavailableError as error:
            note(f"Keywords only. {error}")
        if asker:
            judge_search(history, asker, cases, methods, yes=yes, as_json=as_json)
            return
        scores = [evaluate(history.searcher, cases, method) for method in methods]
    if as_json:
        print_json(scores)
    else:
        _print(scores)


def _print(scores: list[Score]) -> None:
    click.secho(f"{'':<10}{'hit@1':>8}{'hit@3':>8}{'hit@10':>8}{'MRR':>8}", bold=True)
    for score in scores:
        figures = (score.hit_1, score.hit_3, score.hit_10, score.mrr)
        click.echo(f"{score.method:<10}" + "".join(f"{figure:>8.3f}" for figure in figures))
    for score in scores:
        click.secho(f"\n{score.method}: {len(score.misses)} of {score.queries} not first", bold=True)
        for miss in score.misses:
            place = f"rank {miss.rank}" if miss.rank else f"not in {DEPTH}"
            first = f"  (first: {one_line(miss.found[0][:8])})" if miss.found else ""
            click.echo(f"  line {miss.line:<4}{place:<11}{one_line(miss.query, 70)}{click.style(first, dim=True)}")

"""Score the installed `backstory` on real histories, as an editor and a shell would use it. See README.md."""

import argparse
import json
import subprocess
from pathlib import Path
from statistics import mean

import layout
import product
import quality
import speed

QUALITY = (
    quality.search,
    quality.errors,
    quality.insert,
    quality.lines,
    quality.inferred,
    quality.commits,
    quality.decisions,
)
MEASURES = {measure.__name__: measure for measure in (*QUALITY, speed.speed)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    verbs = parser.add_subparsers(dest="verb", required=True)
    lay = verbs.add_parser("lay", help="lay a suite out in a new folder")
    lay.add_argument("name", choices=sorted(path.parent.name for path in layout.SUITES.glob("*/manifest.json")))
    lay.add_argument("folder", type=Path)
    lay.add_argument("--clone", type=Path, help="a clone of the project with all its branches, instead of a new one")
    lay.add_argument("--times", type=int, default=1, help="how many copies of each session; for `speed` only")
    distil = verbs.add_parser("distil", help="have a language model read a laid-out suite")
    distil.add_argument("folder", type=Path)
    distil.add_argument("config", type=Path, help="a config.toml with a [distil] table")
    distil.add_argument("--labelled", action="store_true", help="only the sessions whose decisions are labelled")
    for name in MEASURES:
        verbs.add_parser(name, help="measure laid-out suites").add_argument("folders", type=Path, nargs="+")
    args = parser.parse_args()
    if args.verb == "lay":
        try:
            layout.lay(args.name, args.folder.resolve(), args.clone and args.clone.resolve(), args.times)
        except subprocess.CalledProcessError as error:
            raise SystemExit(error.stderr.decode(errors="replace").strip()) from None
        return
    if args.verb == "distil":
        print(distilled(args.folder.resolve(), args.config, only_labelled=args.labelled), end="")
        return
    results = []
    for suite in (folder.resolve() for folder in args.folders):
        product.run(suite, suite / "data", "index")
        results.append(MEASURES[args.verb](suite, suite / "data"))
        print(suite.name, rounded(results[-1]), flush=True)
    if len(results) > 1:
        print("mean", rounded(means(results)))


def distilled(suite: Path, config: Path, *, only_labelled: bool) -> str:
    (suite / "data").mkdir(exist_ok=True)
    (suite / "data/config.toml").write_bytes(config.read_bytes())
    labels = (suite / "labels/decisions.jsonl").read_bytes().splitlines() if only_labelled else []
    return product.run(suite, suite / "data", "distil", "--yes", *(json.loads(line)["session"] for line in labels))


def means(results: list[quality.Figures]) -> quality.Figures:
    """Every suite weighs the same, and one that lacks a figure is left out of its mean."""
    return {name: mean(each[name] for each in results if name in each) for result in results for name in result}


def rounded(figures: quality.Figures) -> str:
    return json.dumps({name: round(value, 3) for name, value in figures.items()})


if __name__ == "__main__":
    main()

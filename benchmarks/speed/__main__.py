"""Speed, as ratios to yardsticks measured in the same run. Needs Linux and redis-server."""

from pathlib import Path

import click

from benchmarks.speed import (
    building,
    findings,
    front_door,
    labelling,
    new_rows,
    plumbing,
    throughput,
    uploading,
    watching,
)
from benchmarks.support import markdown

PARTS = {
    "label": labelling.label_and_next,
    "released": front_door.against_the_first_release,
    "first-row": front_door.first_row,
    "score": front_door.scoring,
    "json-lines": front_door.json_lines,
    "shapes": labelling.other_shapes,
    "findings": findings.against_a_plain_label,
    "batch": labelling.many_labels,
    "during-build": labelling.during_a_build,
    "throughput": throughput.sixteen_sessions,
    "build": building.against_scikit_learn,
    "entities": building.with_entities,
    "shortcut": building.cost_of_the_shortcut,
    "growth": building.growth,
    "series": building.series_growth,
    "upload": uploading.formats,
    "new-rows": new_rows.append_and_score,
    "watch": watching.against_river,
    "year": watching.a_year,
    "plumbing": plumbing.own_against_standard,
}


@click.command(help=__doc__)
@click.argument("parts", nargs=-1, type=click.Choice(list(PARTS)))
@click.option(
    "--table",
    "own_tables",
    multiple=True,
    type=click.Path(exists=True, path_type=Path),
    help="A CSV for released, first-row, score and json-lines to time as well.",
)
def main(parts: tuple[str, ...], own_tables: tuple[Path, ...]) -> None:
    for name in parts or PARTS:
        rows = list(PARTS[name]())
        print(f"\n{name}: {PARTS[name].__doc__}\n")
        print(markdown(list(rows[0]), [list(row.values()) for row in rows]), flush=True)


if __name__ == "__main__":
    main()

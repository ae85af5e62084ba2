"""How often similarity ranks a delegated prompt's agent first: python benchmarks/suggestions.py FOLDER

Each typed prompt at which the main thread called an agent is left out in turn, together with its exact repeats.
All agents in the folder are ranked for it, and it is a hit if the first is one that was called.
"""

import sys
import tempfile
from pathlib import Path

import polars as pl

import sublens
from sublens.analysis.resemblance import built_in_agents, read_resemblance
from sublens.analysis.scope import Scope


def leave_one_out(scope: Scope) -> pl.DataFrame:
    """Hits by similarity and by always guessing the commonest agent, for all prompts and for custom agents'."""
    found = read_resemblance(scope, only_alike=False)
    delegated = found.prompts.filter(pl.col("called").list.len() > 0).drop_nulls("text")
    firsts = found.scores.sort("similarity", "agent_type").group_by("prompt_id").agg(first=pl.last("agent_type"))
    ranked = delegated.join(firsts, on="prompt_id", how="left")
    customs = pl.col("called").list.set_difference(pl.lit(built_in_agents(scope), pl.List(pl.String)))
    subsets = {"all": ranked, "with a custom agent": ranked.filter(customs.list.len() > 0)}
    return pl.concat(
        rows.select(
            delegated_prompts=pl.lit(name),
            prompts=pl.len(),
            ranked_first=pl.col("called").list.contains(pl.col("first")).sum(),
            commonest_agent=pl.col("called").explode().mode().min(),
            commonest_right=pl.col("called").explode().unique_counts().max(),
        )
        for name, rows in subsets.items()
    )


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    from sublens.cli.output import print_frame

    with tempfile.TemporaryDirectory() as folder:
        try:
            print_frame(leave_one_out(sublens.load(sys.argv[1], db=Path(folder, "suggestions.duckdb"))))
        except sublens.SublensError as error:
            sys.exit(str(error))

"""The output file of a Batch API job, in which some replies are damaged and some are lost."""

from pathlib import Path

from invoices import Invoice

import structjson

for outcome in structjson.parse_batch(Path(__file__).parent / "data" / "batch_output.jsonl", Invoice):
    if outcome.error is None:
        print(outcome.id, outcome.value.total, [repair.kind for repair in outcome.repairs])
    else:
        print(outcome.id, f"{outcome.error.kind}: {outcome.error}")

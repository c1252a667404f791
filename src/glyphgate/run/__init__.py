"""A run is six steps, each in a module of its own.

1. `plan`: decide what is measured, and refuse what cannot work.
2. `obtain`: generate or find a sample's output.
3. `score`: score the samples in batches.
4. `summing`: sum the scores into a report.
5. `judge`: turn the report and the gates' results into a verdict.
6. `publish`: write the run folder, and then any new baseline.

`run.Run` takes the first four steps on demand, in whichever process runs a case. The process that
reports takes the last two. The processes share their results through the `ledger`. A `merge`
replaces the first three steps by copying the shards' plan and scores into the ledger.
"""

"""What the next reconcile would do to every XR, were a Composition applied.

`sources` read a cluster or files, and `fleet` picks the XRs. For each, `planner` runs the model of
Crossplane in `function.local`, and `changes` sets the result against what exists, with `compare`
for the fields and `secrecy` for what may not be shown. `planning` does that for all of them, and
`reports` print the `model` that it gives.
"""

"""What Crossplane would do to every XR, were an edit applied.

Say that an edit renames `logs` to `audit`, and writes that name into the XR's status:

    the cluster             the store, after each reconcile                 the plan
    logs: Bucket            1. logs is deleted, audit is created, and       delete logs
    status.bucket: logs        status.bucket is written                     create audit
                            2. nothing changes, so no XR is due             update (status)

`sources` read a cluster or files, and `fleet` picks the XRs that the edit reaches. `tree` puts
each of them in a `function.local.store`, with the XRs above it, and runs the queue until nothing
changes. No provider acts, so a new resource never turns ready. `observing` is the store's ground:
it reads the cluster only as far as a reconcile asks. `changes` then sets the store against what
was read, and `secrecy` takes out what may not be shown. `planning` does that for one tree of XRs
after another, so that a fleet never lies in memory whole, and `reports` print the `model`.
"""

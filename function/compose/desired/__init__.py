"""Turns rendered documents into the desired state, without losing an object on the way.

Say that an edit renames `db`, adds an `app` that needs it, and removes the protected `logs`:

    observed            rendered                        sent
    db (not ready)      database, previously db         db, marked with both names
    logs (protected)                                    logs, as it was applied, marked kept
                        app, depends-on database        nothing, and the XR is not ready

`documents` and `meta` read the documents. `renames` finds the key of each resource. `lifecycle`
decides which are sent now, and sends one that must wait as it was applied. `usages` orders their
deletion, and `keeping` sends again what no step renders and must not go. `state` runs them all.

The function has no memory, and a step does not know what a later one renders. So whatever must
outlast a reconcile is a mark on the object (`observed.marks`), and whatever a later step must know
is a note in the context (`observed.notes`).
"""

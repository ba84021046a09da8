"""A missing status changes nothing: it deletes no resource, and changes no applied field.

    #@ id = xp.observed("vpc", "status.id")     the VPC has lost its status, so it is in doubt
    #@ if/end id:
    --- subnet                                  not rendered, but it could be: it is held
    --- route
    vpcId: #@ id                                None, but it could be anything: it keeps its value
    size: #@ data.values.size                   the same whatever the status is: an edit applies

Only a render that read something in doubt, and that would drop or change an object, costs more than
itself. The templates then run again with unknowns in the place of what is in doubt (see
`ytt.what_if`), and what differs from the real render depends on it. An edit's own deletions differ
in no such run, so they go through. If those runs cannot tell, everything stays as it is.

`sources` says what is in doubt, `worlds` hides it and runs the templates, `fields` compares the
results, and `holding` decides. Nothing is remembered from one reconcile to the next.
"""

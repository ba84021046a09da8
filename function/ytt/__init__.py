"""Carvel ytt, embedded: compile files once, then run them with different values.

    program = ytt.compile({"app.yml": b"name: #@ 1 + 1"})
    [document.data for document in program.run().documents]
"""

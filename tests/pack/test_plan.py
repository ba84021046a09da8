from tests.cli.authoring import LOADS, composition, folder, write  # noqa: F401
from tests.oci.registry import Registry, docker_config
from tests.pack.packing import pack, project, step  # noqa: F401
from tests.pack.test_push import CREDENTIALS
from tests.plan.fleets import DB, LOGS, actions, dump, planned, settled


def test_plan_reads_a_private_artifact_with_the_users_login():
    dump(settled(DB + LOGS))
    write("templates/app/app.yml", LOADS + DB)
    write("composition.yaml", composition(step(beside_input=CREDENTIALS)))
    with Registry("bearer") as registry:
        write("docker/config.json", docker_config(registry.host))
        pushed = pack("--push", f"oci://{registry.host}/team/app", "--credentials", "pull")
        write("composition.yaml", pushed.stdout)
        assert actions(planned()) == [("delete", "logs")]

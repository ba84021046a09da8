"""Steps of other functions: called with --function, played by a stand-in, or skipped."""

import contextlib
import json
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest
import yaml
from crossplane.function.proto.v1 import run_function_pb2 as fnv1

from tests.cli.authoring import failure, folder, printed, render, write  # noqa: F401
from tests.local import environments
from tests.local.simulating import compose, end_state, findings, needing, other_step, part, simulate

ENVIRONMENT = "apiextensions.crossplane.io/environment"
AUTO_READY = other_step("auto-ready")
VPC = {"apiVersion": "cloud.example.org/v1", "kind": "Part"}


@contextlib.contextmanager
def serving(edit, version="v1"):
    """A function that lets `edit` change a response which changes nothing. Gives its flag."""

    def answer(content, _):
        request = fnv1.RunFunctionRequest.FromString(content)
        response = fnv1.RunFunctionResponse(desired=request.desired, context=request.context)
        edit(request, response)
        return response.SerializeToString()

    service = f"apiextensions.fn.proto.{version}.FunctionRunnerService"
    handlers = {"RunFunction": grpc.unary_unary_rpc_method_handler(answer)}
    with ThreadPoolExecutor(1) as threads:
        server = grpc.server(threads, [grpc.method_handlers_generic_handler(service, handlers)])
        port = server.add_insecure_port("127.0.0.1:0")
        server.start()
        try:
            yield f"--function=function-other=127.0.0.1:{port}"
        finally:
            server.stop(None).wait()


def compose_vpc(request, response):
    response.desired.resources["vpc"].resource.update(VPC | {"spec": dict(request.input.items())})


@pytest.mark.parametrize("version", ["v1", "v1beta1"])
def test_render_calls_a_function_with_its_steps_input(version):
    before = other_step("other", "zone: a\n")
    compose(part("subnet", 'zone: #@ xp.desired("vpc", "spec.zone")'), before=before)
    with serving(compose_vpc, version) as flag:
        result = render(flag)
    assert [each["spec"] for each in printed(result)[1:]] == [{"zone": "a"}] * 2
    assert result.stderr == ""


def test_a_called_functions_requirements_are_answered():
    def look_up(request, response):
        selector = fnv1.ResourceSelector(api_version="v1", kind="Node", match_name="a")
        response.requirements.extra_resources["node"].CopyFrom(selector)
        response.context["found"] = len(request.extra_resources["node"].items)

    compose(part("a", 'found: #@ xp.context["found"]'), before=other_step("other"))
    write("node.yaml", "{apiVersion: v1, kind: Node, metadata: {name: a}}")
    with serving(look_up) as flag:
        assert printed(render(flag, "-e", "node.yaml"))[1]["spec"] == {"found": 1}


def test_a_called_functions_resources_get_statuses_and_lose_them():
    def once_ready(request, response):
        compose_vpc(request, response)
        if "status" in request.observed.resources["vpc"].resource:
            response.desired.resources["nat"].resource.update(VPC)

    compose(needing("subnet"), before=other_step("other"), after=AUTO_READY)
    with serving(once_ready) as flag:
        result = simulate(flag)
    assert "3 resources, the XR is ready, 1 finding" in result.stdout
    assert "lost-status: if vpc loses its status, nat is deleted" in result.stderr


@pytest.mark.parametrize(
    ("resource", "reason"),
    [
        ({"apiVersion": "v1"}, "has no kind"),
        (VPC | {"metadata": {"labels": ["a"]}}, "has a metadata.labels of the wrong type"),
        (VPC | {"metadata": {"name": "Not_Valid"}}, 'has the name "Not_Valid", which is not valid'),
    ],
)
def test_what_crossplane_would_refuse_of_a_called_function_is_refused(resource, reason):
    compose(part("a"), after=other_step("other"))
    with serving(lambda _, rsp: rsp.desired.resources["x"].resource.update(resource)) as flag:
        assert f"the composed resource 'x' {reason}" in failure(render(flag))


def test_a_called_functions_fatal_result_stops_the_render():
    compose(part("a"), after=other_step("other"))
    with serving(
        lambda _, rsp: rsp.results.add(severity=fnv1.SEVERITY_FATAL, message="no")
    ) as flag:
        assert 'step "other" returned a fatal result: no' in failure(render(flag))


def test_a_misspelt_function_is_a_usage_error():
    compose(part("a"), after=other_step("other"))
    result = render("--function=function-othr=127.0.0.1:1")
    assert (result.exit_code, 'did you mean "function-other"?' in result.stderr) == (2, True)


def test_a_stand_in_is_named_in_a_notice_and_render_has_none():
    compose(part("vpc"), more="", after=AUTO_READY.replace("function-", "contrib-function-"))
    result = simulate()
    assert result.stderr == 'A stand-in for function-auto-ready plays step "auto-ready".\n'
    assert "the XR is ready" in result.stdout
    assert render().stderr.startswith('Skipped step "auto-ready"')


@pytest.mark.parametrize(
    ("kind", "is_checked"),
    [
        *(
            (f"v1 {kind}", True)
            for kind in ("ConfigMap", "Pod", "Service", "PersistentVolumeClaim")
        ),
        *((f"apps/v1 {k}", True) for k in ("Deployment", "StatefulSet", "DaemonSet", "ReplicaSet")),
        ("batch/v1 Job", True),
        ("batch/v1 CronJob", True),
        ("autoscaling/v2 HorizontalPodAutoscaler", True),
        ("networking.k8s.io/v1 Ingress", True),
        ("networking.k8s.io/v1 NetworkPolicy", False),
        ("rbac.authorization.k8s.io/v1 Role", False),
    ],
)
def test_auto_ready_knows_only_the_kinds_that_its_readme_lists(kind, is_checked):
    api_version, kind = kind.split()
    compose(part("it", kind=kind, api_version=api_version), more="", after=AUTO_READY)
    assert ("the XR is ready" in simulate().stdout) == is_checked
    if kind not in ("ConfigMap", "Service"):
        assert "the XR is not ready" in simulate(providers="it: {ready: false}").stdout


def test_auto_ready_never_calls_a_deployment_with_no_pods_ready():
    deployment = part("it", "replicas: 0", kind="Deployment", api_version="apps/v1")
    compose(deployment, more="", after=AUTO_READY)
    assert "the XR is not ready" in simulate().stdout
    compose(deployment)
    assert "the XR is ready" in simulate().stdout


def test_auto_ready_leaves_alone_what_a_step_has_marked():
    compose(part("vpc", guards="ready=False"), more="", after=AUTO_READY)
    assert "Not ready: vpc." in simulate().stdout


@pytest.mark.parametrize(
    ("function", "given"),
    [
        ("auto-ready", "celHealthCheckCustomization: {a: b}\n"),
        ("environment-configs", "spec: {environmentConfigs: [{type: Query}]}\n"),
        ("environment-configs", "spec: {enviromentConfigs: []}\n"),
    ],
)
def test_an_input_that_a_stand_in_does_not_understand_is_an_error(function, given):
    compose(part("vpc"), before=other_step(function, given))
    message = failure(simulate())
    assert message.startswith("Error: composition.yaml:15: ")
    assert f"give --function function-{function}=HOST:PORT" in message


def environment(spec, *flags):
    given = yaml.safe_dump(environments.step_input(spec))
    compose(part("a"), before=other_step("environment-configs", given))
    write("xr.yaml", json.dumps(environments.XR))
    write("configs.yaml", yaml.safe_dump_all(environments.CONFIGS))
    return simulate("-c", "-e", "configs.yaml", *flags)


@pytest.mark.parametrize("name", environments.CASES)
def test_the_environment_is_the_real_functions(name):
    spec, expected = environments.CASES[name]
    result = environment(spec)
    if expected is environments.FATAL:
        assert 'step "environment-configs" returned a fatal result' in failure(result)
    else:
        assert environments.data(printed(result)[-1]["fields"]) == expected


def test_entries_that_the_real_function_merges_in_any_order_are_an_error():
    entries = environments.named("flat"), environments.named("gold", toFieldPath="net")
    assert "lets either win by chance" in failure(environment(environments.spec(*entries)))


def test_an_environment_that_the_user_gave_wins():
    result = environment(
        environments.CASES["absent"][0], f"--context-values={ENVIRONMENT}={{a: 1}}"
    )
    assert printed(result)[-1]["fields"][ENVIRONMENT] == {"a": 1}


def test_a_value_of_the_environment_that_never_appears_is_named():
    compose(needing("a", 'xp.environment.get("region")'))
    (found,) = findings()
    assert "region of the environment, read at composition.yaml:27, never appears" in found
    state = end_state(f"--context-values={ENVIRONMENT}={{region: eu}}")
    assert state["a"]["spec"] == {"value": "eu"}

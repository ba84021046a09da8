"""One slip is one finding, however many resources it reaches."""

from tests.cli.authoring import folder, write  # noqa: F401
from tests.local.simulating import compose, crd, findings

SCALERS = """\
#@ for/end name in ["a", "b", "c"]:
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  annotations: #@ xp.annotations(name)
spec:
  scaleTargetRef: {kind: Deployment, name: web}
"""


def test_a_missing_field_in_a_loop():
    compose(SCALERS)
    [line] = findings("--schemas", write("crd.yaml", crd()))
    assert '"a": spec.maxReplicas is required' in line

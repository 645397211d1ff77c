"""A real Ray cluster of two nodes, on loopback."""

import os
import queue
import time
from types import SimpleNamespace

import pytest

from cotbench import load_model
from cotbench.core.errors import CotbenchError
from cotbench.core.request import Request
from cotbench.models.backend import Job
from cotbench.models.cluster import starting
from cotbench.models.cluster.backend import ClusterBackend
from cotbench.models.cluster.dispatch import Replicas
from cotbench.models.cluster.starting import RayOptions
from cotbench.models.opening import open_on_a_replica
from cotbench.models.registry import ModelSpec
from tests.support.project import SUITE


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    # Without this file Ray asks the cloud metadata addresses where it runs, statistics off or not.
    (home / "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RAY_USAGE_STATS_ENABLED", "0")
        patch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")  # keeps it on loopback anywhere
        real_home = os.environ.get("HOME", "")
        patch.setenv("HOME", str(home))
        nodes = pytest.importorskip("ray.cluster_utils").Cluster()
        for _ in range(2):
            nodes.add_node(
                num_cpus=1,
                num_gpus=0,
                node_ip_address="127.0.0.1",
                include_dashboard=False,
                object_store_memory=100 << 20,
            )
        patch.setenv("HOME", real_home)
        yield nodes.address
        nodes.shutdown()


def test_two_replicas_give_a_single_processs_results(project, address, tiny_llama):
    project.write("suites/a.yaml", SUITE.replace("accuracy", "total_neurons") + "max_tokens: 8")
    project.run("suites", "--limit=8", "--store=alone", model=f"hf:{tiny_llama}")
    alone = project.cases
    project.run("suites", "--limit=8", f"--ray={address}", model=f"hf:{tiny_llama}")
    assert (project.cases, alone[0]["n"]) == (alone, 8)
    assert "ray replicas: 2" in project.report
    assert (
        "0 completions generated"
        in project.run("suites", "--limit=8", model=f"hf:{tiny_llama}").output
    )


def test_killing_a_replica_loses_nothing(address, tiny_llama):
    import ray

    prompts = [f"{'ab'[i % 2] * 80}\nQ: {i}" for i in range(40)]
    cluster, finished = Replicas(RayOptions(address), open_on_a_replica), queue.SimpleQueue()
    backend = ClusterBackend(ModelSpec(model=f"hf:{tiny_llama}", max_batch=1), cluster)
    backend.describe()
    backend.submit(
        [Job(Request(p, 30), lambda done, p=p: finished.put((p, done))) for p in prompts]
    )
    homes = [
        {job.request.prompt[0] for _, job in jobs.values()} for jobs in cluster._assigned.values()
    ]
    outcomes = [finished.get(timeout=120)]
    ray.kill(cluster.actors[0])
    outcomes += [finished.get(timeout=120) for _ in prompts[1:]]
    survivors = len(cluster._assigned)
    cluster.close()
    expected = load_model(f"hf:{tiny_llama}").complete(prompts, max_tokens=30)
    assert (homes, survivors) == ([{"a"}, {"b"}], 1)
    assert [dict(outcomes)[p].text for p in prompts] == [plain.text for plain in expected]


@pytest.fixture
def ray(address):
    yield (connected := starting.connect(address))
    connected.shutdown()


def test_a_replica_gets_the_hub_token_and_one_that_cannot_start_is_not_waited_for(ray, monkeypatch):
    def opener():
        if os.environ["HF_TOKEN"] == "hf_stall":
            time.sleep(600)
        raise RuntimeError(f"it has {os.environ['HF_TOKEN']}")

    monkeypatch.setenv("HF_TOKEN", "hf_made_up")
    with pytest.raises(CotbenchError, match=r"no Ray replica could start: .*it has hf_made_up"):
        starting.start_actors(ray, RayOptions("", 1), opener)
    monkeypatch.setenv("HF_TOKEN", "hf_stall")
    monkeypatch.setattr(starting, "SECONDS_TO_START", 1)
    with pytest.raises(CotbenchError, match="none came up in 1 s"):
        starting.start_actors(ray, RayOptions("", 1), opener)


@pytest.mark.parametrize(("wanted", "taken"), [(None, 1), (2, 2), (99, 3), ("all", 3)])
def test_only_free_gpus_are_taken_and_only_as_many_as_asked(wanted, taken):
    pytest.importorskip("ray")
    cluster = SimpleNamespace(
        nodes=lambda: [{"Alive": True, "Resources": {"CPU": 32, "GPU": 8}}],
        available_resources=lambda: {"GPU": 3},
    )
    assert starting._placements(cluster, wanted) == [({"num_gpus": 1}, 4)] * taken

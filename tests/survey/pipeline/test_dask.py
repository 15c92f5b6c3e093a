"""Scans on a real Dask scheduler and two worker processes, all on loopback."""

import os
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest
from distributed import Client, LocalCluster

from rampgap.errors import ServiceError
from rampgap.imagery.town import TownOptions, make_town, streets
from rampgap.survey import Imagery, scan
from rampgap.survey.pipeline import dask as workers
from support import dask_clock
from support.blobs import BlobModel, blob_photos
from support.loopback import closed_port_url
from support.services import PanoramaxServer
from support.surveys import assert_same_result

TOWN = make_town(11, TownOptions(junctions=12))
_WORKER = "--nthreads 2 --no-nanny --no-dashboard --host 127.0.0.1 --dashboard-address 127.0.0.1:0"


@pytest.fixture
def cluster(tmp_path):
    with ExitStack() as stack:
        scheduler = stack.enter_context(
            LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address="127.0.0.1:0")
        )
        command = [sys.executable, "-m", dask_clock.__name__, "worker", scheduler.scheduler_address]
        processes = []
        for _ in range(2):
            process = subprocess.Popen(
                [*command, *_WORKER.split(), "--local-directory", tmp_path],
                env=os.environ | {"PYTHONPATH": str(Path(__file__).parents[2])},
            )
            processes.append(stack.enter_context(process))
            stack.callback(process.kill)
        client = stack.enter_context(Client(scheduler, set_as_default=False))
        client.wait_for_workers(2, timeout=120)
        yield client, processes


def test_two_workers_give_the_local_result_also_when_one_is_killed(cluster, tmp_path):
    client, processes = cluster

    def kill_one(stage, done, total):
        if stage == "Reading pictures" and done == total // 4:
            processes[0].kill()

    with PanoramaxServer(blob_photos(TOWN)) as server:

        def run(name, **options):
            imagery, model = Imagery("panoramax", server.url), BlobModel(seconds=0.02)
            return scan(streets(TOWN), imagery, tmp_path / f"{name}.gpkg", model=model, **options)

        local = run("local")
        assert_same_result(run("both", scheduler=client.scheduler.address).out, local.out)
        done = client.run(lambda dask_worker: dask_worker.state.executed_count)
        assert (len(done), sum(done.values())) == (2, local.panoramas)
        assert min(done.values()) > 0

        survivor = run("one", scheduler=client.scheduler.address, progress=kill_one)
        assert processes[0].poll() is not None
        assert_same_result(survivor.out, local.out)


def test_a_scheduler_that_does_not_answer_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(workers, "_CONNECT_S", 1)
    url = closed_port_url()
    with pytest.raises(ServiceError, match="No Dask scheduler answers"):
        scan(
            *(streets(TOWN), Imagery("panoramax", url), tmp_path / "survey.gpkg"),
            model=BlobModel(),
            scheduler=url.replace("http", "tcp"),
        )

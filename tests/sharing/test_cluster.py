import subprocess
import sys

import pytest

import sublens
from snapshots import snapshot
from sublens.places import sample_folder
from sublens.store import loader, workers

distributed = pytest.importorskip("distributed")


@pytest.fixture
def cluster(tmp_path):
    """A scheduler in this process, and two worker processes, all on loopback."""
    options = {"n_workers": 0, "host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": None}
    with distributed.LocalCluster(**options) as scheduler, distributed.Client(scheduler) as client:
        command = [sys.executable, "-m", "distributed.cli.dask_worker", scheduler.scheduler_address]
        command += ["--host", "127.0.0.1", "--nthreads", "1", "--no-nanny", "--no-dashboard"]
        command += ["--local-directory", str(tmp_path)]
        processes = [subprocess.Popen(command, stderr=subprocess.DEVNULL) for _ in range(2)]
        try:
            client.wait_for_workers(2, timeout=60)
            yield scheduler.scheduler_address, processes
        finally:
            for process in processes:
                process.kill()
                process.wait()


def test_a_cluster_gives_the_same_tables_also_when_a_worker_is_ended(cluster, sample, tmp_path, monkeypatch):
    address, processes = cluster
    monkeypatch.setattr(workers, "BATCH_BYTES", 1024 * 1024)
    expected = snapshot(sample)
    loader.load(tmp_path / "calm.duckdb", [sample_folder()], scheduler=address)
    assert snapshot(sublens.open(tmp_path / "calm.duckdb")) == expected

    batches = []

    def end_a_worker(done, total):
        batches.append(done)
        if len(batches) == 2:
            processes[0].kill()

    loader.load(tmp_path / "rough.duckdb", [sample_folder()], scheduler=address, progress=end_a_worker)
    assert len(batches) > 30
    assert snapshot(sublens.open(tmp_path / "rough.duckdb")) == expected


def test_a_bad_address_is_one_line(cli):
    result = cli("load", "--sample", "--scheduler", "nonsense://127.0.0.1")
    assert (result.exit_code, len(result.output.splitlines())) == (1, 1)
    assert "nothing was loaded" in result.output

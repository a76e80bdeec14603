"""Real processes: killed, interrupted, pooled and on a cluster."""

import json
import signal
import subprocess
import sys
import time
from contextlib import ExitStack

import invented
import psutil
import pytest

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="uses POSIX signals")
LABEL = [sys.executable, "-m", "spacy_implicit", "label"]


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    """An input of ten chunks, one document bad, and the files that one process makes of it."""
    folder = tmp_path_factory.mktemp("job")
    texts = [invented.natural(f"{one} {two}") for _, _, one, two in invented.examples(2500)]
    lines = [json.dumps({"id": f"d{i}", "text": text}) for i, text in enumerate(texts)]
    lines[700] = "{broken"
    path = invented.write(folder / "in.jsonl", "\n".join(lines))
    assert subprocess.run(command(path), cwd=folder, capture_output=True).returncode == 3
    return path, files(folder)


def command(path, *more):
    return [*LABEL, str(path), "-o", "out.jsonl", "--summary", "sum.csv", *more]


def files(folder):
    return [
        (folder / name).read_bytes() for name in ("out.jsonl", "sum.csv", "out.jsonl.errors.jsonl")
    ]


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def wait_for_a_checkpoint(folder):
    checkpoint = folder / "out.jsonl.partial" / "checkpoint.json"
    wait_for(lambda: checkpoint.exists() and json.loads(checkpoint.read_text())["chunks"] > 0)


def test_resuming_after_a_kill(job, tmp_path, cli):
    path, expected = job
    process = subprocess.Popen(command(path, "--n-process", "2"), cwd=tmp_path)
    wait_for_a_checkpoint(tmp_path)
    workers = psutil.Process(process.pid).children()
    process.kill()
    process.wait()
    wait_for(lambda: all(not w.is_running() or w.status() == psutil.STATUS_ZOMBIE for w in workers))
    assert not (tmp_path / "out.jsonl").exists()
    with (tmp_path / "out.jsonl.partial" / "rows").open("ab") as spool:
        spool.write(b'{"half a ro')
    arguments = command(path)[3:]
    assert cli(*arguments).is_one_line_about("unfinished", "--resume")
    assert cli(*arguments, "--resume", "--kind", "Explicit").is_one_line_about("options changed")
    assert cli(*arguments, "--resume", "--model", invented.OLD_MODEL).is_one_line_about(
        "model changed"
    )
    changed = invented.write(tmp_path / "in.jsonl", path.read_text().replace("baker", "maker"))
    assert cli(*command(changed)[3:], "--resume").is_one_line_about("input changed")
    resumed = cli(*arguments, "--resume", "--n-process", "2")
    assert (resumed.status, files(tmp_path)) == (3, expected)
    assert "Resuming after" in resumed.err
    assert (cli(*arguments, "--resume").status, files(tmp_path)) == (3, expected)


def test_resuming_after_a_full_disk(job, tmp_path):
    import resource

    path, expected = job

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (len(expected[0]) * 4 // 5,) * 2)

    failed = subprocess.run(
        command(path), cwd=tmp_path, preexec_fn=limit, capture_output=True, text=True
    )
    assert failed.returncode == 1
    assert "--resume" in failed.stderr.splitlines()[-1]
    resumed = subprocess.run(
        command(path, "--resume"), cwd=tmp_path, capture_output=True, text=True
    )
    assert "Resuming after" in resumed.stderr
    assert files(tmp_path) == expected


@pytest.mark.parametrize("processes", ["1", "2"])
@pytest.mark.parametrize("stop", ["interrupt", "close"])
def test_ctrl_c_and_a_closed_pipe_end_quietly(job, stop, processes):
    process = subprocess.Popen(
        [*LABEL, str(job[0]), "--n-process", processes],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    assert json.loads(process.stdout.readline())["doc_id"] == "d0"
    if stop == "interrupt":
        process.send_signal(signal.SIGINT)
    else:
        process.stdout.close()
    assert process.communicate(timeout=60)[1] == b""
    assert process.returncode == (130 if stop == "interrupt" else 141)


def test_a_dask_cluster_that_loses_a_worker_and_then_its_client(job, tmp_path):
    path, expected = job
    with ExitStack() as stack:

        def start(*args):
            quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
            process = stack.enter_context(subprocess.Popen(args, cwd=tmp_path, **quiet))
            stack.callback(process.kill)
            return process

        dask = [sys.executable, "-m", "dask"]
        local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        note = tmp_path / "scheduler.json"
        start(*dask, "scheduler", *local, "--port", "0", "--scheduler-file", str(note))
        wait_for(lambda: note.exists() and note.read_text().endswith("}"))
        address = json.loads(note.read_text())["address"]
        workers = [
            start(*dask, "worker", address, *local, "--nthreads", "1", "--no-nanny")
            for _ in range(2)
        ]
        first = start(*command(path, "--dask", address))
        wait_for_a_checkpoint(tmp_path)
        first.kill()
        first.wait()
        rows = tmp_path / "out.jsonl.partial" / "rows"
        size = rows.stat().st_size
        second = start(*command(path, "--dask", address, "--resume"))
        wait_for(lambda: not rows.exists() or rows.stat().st_size > size)
        workers[0].kill()
        assert second.wait(120) == 3
    assert files(tmp_path) == expected


@pytest.mark.skipif(sys.platform != "linux", reason="the workers must inherit the stand-in")
def test_a_pool_that_is_stopped_while_results_are_on_their_way_lets_the_program_end():
    code = """if True:
        from spacy_implicit.batch import work
        def large(job, items):
            return bytes(50_000_000)
        work._label = large
        job = work.Job(work.PipelineOptions(), work.Columns(), work.Selection(), "jsonl")
        for _ in range(3):
            results = work.run_in_pool(job, [[]] * 8, 2)
            next(results)
            results.close()
    """
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, timeout=120)
    assert (done.returncode, done.stderr) == (0, b"")

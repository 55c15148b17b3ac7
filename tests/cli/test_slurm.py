"""scripts/tunescope-slurm on a real one-node Slurm, which the test starts on loopback."""

import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest
from guide import blocks_of
from paths import ROOT
from tuning import LAYER, OTHER_LAYERS, TOY, journal, records, wait_until, write_layers

SCRIPT = ROOT / "scripts" / "tunescope-slurm"
CONFIGURATION = """
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort={controller_port}
SlurmdPort={node_port}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthType=auth/munge
AuthInfo=socket={folder}/munge.sock,cred_expire=10
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/controller.pid
SlurmdPidFile={folder}/node.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=sched_interval=1,batch_sched_delay=0
SlurmdParameters=config_overrides
GresTypes=gpu
MailProg=/bin/true
NodeName=localhost NodeAddr=127.0.0.1 CPUs=16 Gres=gpu:2
PartitionName=p Nodes=localhost Default=YES State=UP
"""
# Slurm wants a device file for each GPU, and never opens them here.
GPUS = "Name=gpu File=/dev/null\nName=gpu File=/dev/zero\n"
# The page's command, made small: 24 points of the toy kernel in the first shard, 3 in the others.
SMALL_TUNESCOPE = """#!/bin/bash
[[ $1 == cache ]] && exec "{program}" "$@"
[[ $2 == device ]] && exec echo '{{"type":"gpu"}}'
spare=0
((SLURM_ARRAY_TASK_ID == 1)) && spare=0/1/2/3/4/5/6/7
exec "{program}" "$@" --kernels "{toy}" --kernel toy --strategy exhaustive --workers 1 \\
    --config "spare=$spare,extra=0"
"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@pytest.fixture
def slurm(ts):
    """Runs a command beside the cluster, and gives its output, or its complaint if it must fail."""
    small = ts.folder / "small-tunescope"
    small.write_text(SMALL_TUNESCOPE.format(program=ts.program, toy=TOY))
    small.chmod(0o755)
    env = ts.env | {"PATH": f"{SCRIPT.parent}:{ts.env['PATH']}:/usr/sbin", "TUNESCOPE": str(small)}
    programs = ("slurmctld", "slurmd", "munged", "sbatch")
    if os.geteuid() != 0 or not all(shutil.which(name, path=env["PATH"]) for name in programs):
        pytest.skip("needs root, and Debian's slurm-wlm")
    if not os.path.ismount("/sys/fs/cgroup"):
        pytest.skip("slurmd doesn't start without /sys/fs/cgroup, which a chroot may lack")

    def run(*words, status=0):
        done = subprocess.run(words, env=env, cwd=ts.folder, capture_output=True, text=True)
        assert status in (None, done.returncode), done.stderr
        return (done.stderr if status else done.stdout).strip()

    def start(*words):
        with open(ts.folder / f"{words[0]}.log", "w") as log:
            daemons.append(subprocess.Popen(words, env=env, stdout=log, stderr=log))

    # munged wants a short path to its socket, in folders that everyone may enter.
    folder, daemons = Path(tempfile.mkdtemp(dir="/tmp")), []
    folder.chmod(0o755)
    for name in ("state", "spool"):
        (folder / name).mkdir()
    env["SLURM_CONF"] = str(folder / "slurm.conf")
    ports = dict(controller_port=free_port(), node_port=free_port())
    Path(env["SLURM_CONF"]).write_text(CONFIGURATION.format(folder=folder, **ports))
    (folder / "gres.conf").write_text(GPUS)
    try:
        run("mungekey", "-c", "-k", folder / "munge.key")
        files = [f"--{name}-file={folder}/munge.{name}" for name in ("key", "pid", "seed")]
        start("munged", "-F", "-S", folder / "munge.sock", *files, "--origin=127.0.0.1")
        wait_until((folder / "munge.pid").exists, seconds=30)
        start("slurmctld", "-D")
        start("slurmd", "-D", "-N", "localhost")
        wait_until(lambda: run("sinfo", "-h", "-o", "%T", status=None) == "idle", 60, pause=0.3)
        yield run
        run("scancel", "--partition=p")
    finally:
        for daemon in reversed(daemons):
            daemon.terminate()
            daemon.wait()
        shutil.rmtree(folder)


@pytest.mark.external
def test_every_layer_gets_an_entry_though_a_shard_is_killed(ts, slurm):
    layers, cache = [LAYER, *OTHER_LAYERS[:3]], "h200.json"
    write_layers(ts, layers)
    blocks = blocks_of(ROOT / "docs" / "tuning.md")
    (command,) = (block.text for block in blocks if block.text.startswith("tunescope-slurm"))
    array, merge = (line.split()[1] for line in slurm("sh", "-c", command).splitlines())

    first = f"{cache}.shards/shard-1.json.journal"
    wait_until(lambda: len(journal(ts, first)) >= 2)
    slurm("scontrol", "requeue", f"{array}_1")
    state = ("squeue", "-h", "-j", f"{array}_1", "-o", "%T")
    wait_until(lambda: slurm(*state) == "PENDING", pause=0.3)
    before = journal(ts, first)
    assert len(before) < 24

    wait_until(lambda: slurm("squeue", "-h") == "", seconds=300, pause=0.5)
    assert "JobState=COMPLETED" in slurm("scontrol", "show", "job", merge)
    assert sorted(record["layer"] for record in records(ts, cache)) == sorted(layers)
    after = journal(ts, first)
    assert after[: len(before)] == before
    assert len({line["index"] for line in after}) == len(after) == 24
    # Slurm signals the workers too, which is no fault of their kernels.
    assert {line["status"] for line in after} == {"ok"}

    again = (SCRIPT, "--shards=1", "--sbatch=--hold", "--open", "net.layers", "--cache", cache)
    assert "cancelled" in slurm(*again, "--merge-sbatch=--partition=none", status=2)
    assert slurm("squeue", "-h", "--states=PENDING,RUNNING") == ""
    assert records(ts, f"{cache}.shards/shard-1.json") == records(ts, cache)


def test_the_merge_keeps_what_the_shards_found_and_what_changed_meanwhile(ts):
    """A stand-in for sbatch runs the first shard alone, removes an entry, and runs the merge."""
    cache, layers = "déjà vu/c.json", [LAYER, *OTHER_LAYERS[:3]]
    smallest, largest = OTHER_LAYERS[0], OTHER_LAYERS[2]  # the first shard's
    (ts.folder / cache).parent.mkdir()
    only_toy = ["--kernels", TOY, "--kernel", "toy", "--config"]
    ts.run("--cache", cache, "tune", smallest, *only_toy, "repeats=1000,spare=0,extra=0")
    sbatch = ts.folder / "sbatch"
    sbatch.write_text(
        f"""#!/bin/bash
        echo 7
        while [[ $1 == --* ]]; do shift; done
        [[ $2 == --run-merge ]] && exec "$@" >&2
        SLURM_CPUS_ON_NODE=1 SLURM_ARRAY_TASK_ID=1 "$@" >&2
        "$TUNESCOPE" --cache '{cache}' cache rm --rows 1 >&2"""
    )
    sbatch.chmod(0o755)
    env = ts.env | {"PATH": f"{ts.folder}:{ts.env['PATH']}", "TUNESCOPE": ts.program}
    words = [SCRIPT, "--shards", "2", "--open", write_layers(ts, layers), "--wait"]
    words += ["--cache", cache, "--work", "w", "--", *only_toy, "repeats=1,spare=0,extra=0"]
    done = subprocess.run(words, env=env, cwd=ts.folder, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (2, "shards: 7\nmerge: 7\n")
    assert "1 open conflict" in done.stderr and "shard 2 failed: see" in done.stderr
    assert [record["layer"] for record in records(ts, cache)] == [largest]


def test_the_script_names_what_is_wrong(ts):
    def complaint(*words):
        done = subprocess.run([SCRIPT, *words], cwd=ts.folder, capture_output=True, text=True)
        assert done.returncode == 2
        return done.stderr

    assert "usage:" in complaint()
    assert "go after --" in complaint("--budget", "1m")
    assert "positive number" in complaint("--shards", "0", "--open", "x", "--cache", "c")


def test_a_shard_without_its_gpu_tunes_nothing(ts):
    def job(*words, **variables):
        env = ts.env | {"SLURM_ARRAY_TASK_ID": "1", "SLURM_CPUS_ON_NODE": "1"} | variables
        return subprocess.run([SCRIPT, *words], env=env, cwd=ts.folder, capture_output=True)

    shard = ("--run-shard", ts.program, ".", write_layers(ts, [LAYER]), "2", "--dry-run")
    done = job(*shard, SLURM_JOB_GPUS="0")
    assert done.returncode == 2 and b"OpenCL finds none" in done.stderr
    assert not list(ts.folder.glob("shard-*"))
    assert job(*shard, "--device=0", SLURM_JOB_GPUS="0").returncode == 0
    # No GPU was asked for, but the other shard's node had one.
    assert job(*shard).returncode == 0
    for name, text in ("base.json", ""), ("shard-2.json", ""), ("shard-2.type", "gpu\n"):
        (ts.folder / name).write_text(text)
    done = job("--run-merge", ts.program, ".", "2", "c.json")
    assert done.returncode == 2 and b"shard 1 ran on a node without a GPU" in done.stderr

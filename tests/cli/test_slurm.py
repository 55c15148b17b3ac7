"""scripts/tunescope-slurm on a real one-node Slurm, which the test starts on loopback."""

import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest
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
MailProg=/bin/true
NodeName=localhost NodeAddr=127.0.0.1 CPUs=2
PartitionName=p Nodes=localhost Default=YES State=UP
"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@pytest.fixture
def slurm(ts):
    """Runs a command beside the cluster, and gives its output."""
    env = ts.env | {"PATH": f"{ts.env['PATH']}:/usr/sbin", "TUNESCOPE": ts.program}
    programs = ("slurmctld", "slurmd", "munged", "sbatch")
    if os.geteuid() != 0 or not all(shutil.which(name, path=env["PATH"]) for name in programs):
        pytest.skip("needs root, and Debian's slurm-wlm")
    if not os.path.ismount("/sys/fs/cgroup"):
        pytest.skip("slurmd doesn't start without /sys/fs/cgroup, which a chroot may lack")

    def run(*words, check=True):
        done = subprocess.run(words, env=env, cwd=ts.folder, capture_output=True, text=True)
        assert not check or done.returncode == 0, done.stderr
        return done.stdout.strip()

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
    try:
        run("mungekey", "-c", "-k", folder / "munge.key")
        files = [f"--{name}-file={folder}/munge.{name}" for name in ("key", "pid", "seed")]
        start("munged", "-F", "-S", folder / "munge.sock", *files, "--origin=127.0.0.1")
        wait_until((folder / "munge.pid").exists, seconds=30)
        start("slurmctld", "-D")
        start("slurmd", "-D", "-N", "localhost")
        wait_until(lambda: run("sinfo", "-h", "-o", "%T", check=False) == "idle", 60, pause=0.3)
        yield run
        run("scancel", "--partition=p")
    finally:
        for daemon in reversed(daemons):
            daemon.terminate()
            daemon.wait()
        shutil.rmtree(folder)


@pytest.mark.slurm
def test_every_layer_gets_an_entry_though_a_shard_is_killed(ts, slurm):
    layers = [LAYER, *OTHER_LAYERS[:3]]
    options = ["--shards", "2", "--open", write_layers(ts, layers), "--cache", "c.json", "--"]
    options += ["--kernels", TOY, "--kernel", "toy", "--strategy", "exhaustive", "--workers", "1"]
    submitted = slurm(SCRIPT, *options, "--config", "spare=0/1/2/3,extra=0")
    array, merge = (line.split()[1] for line in submitted.splitlines())

    first = "c.json.shards/shard-1.json.journal"
    wait_until(lambda: len(journal(ts, first)) >= 2)
    slurm("scontrol", "requeue", f"{array}_1")
    state = ("squeue", "-h", "-j", f"{array}_1", "-o", "%T")
    wait_until(lambda: slurm(*state) == "PENDING", pause=0.3)
    before = journal(ts, first)
    assert len(before) < 24

    wait_until(lambda: slurm("squeue", "-h") == "", seconds=300, pause=0.5)
    assert "JobState=COMPLETED" in slurm("scontrol", "show", "job", merge)
    assert sorted(record["layer"] for record in records(ts)) == sorted(layers)
    after = journal(ts, first)
    assert after[: len(before)] == before
    assert len({(line["layer"], line["index"]) for line in after}) == len(after) == 24


def test_the_script_names_what_is_wrong(ts):
    def complaint(*words):
        done = subprocess.run([SCRIPT, *words], cwd=ts.folder, capture_output=True, text=True)
        assert done.returncode == 2
        return done.stderr

    assert "usage:" in complaint()
    assert "go after --" in complaint("--budget", "1m")
    assert "positive number" in complaint("--shards", "0", "--open", "x", "--cache", "c")

"""A real PostgreSQL with pgvector, on a loopback port."""

import os
import shutil
import socket
import subprocess
import tempfile
from itertools import count
from pathlib import Path

import psycopg

MEMORY = Path("/dev/shm")
MISSING = "needs PostgreSQL with pgvector: put its programs on PATH, or name their folder in POSTGRES_BIN"


def programs():
    if not (found := shutil.which("pg_config", path=os.environ.get("POSTGRES_BIN"))):
        return None
    folder, shared = subprocess.check_output([found, "--bindir", "--sharedir"], text=True).splitlines()
    return Path(folder) if Path(shared, "extension/vector.control").exists() else None


class Postgres:
    def __init__(self, *, durable=False):
        self._names = count()
        self._user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
        self._options = "" if durable else "-c fsync=off"
        # Each database is hundreds of files, which a disk is slow to make and slower to delete.
        self._parent = MEMORY if not durable and MEMORY.is_dir() and shutil.disk_usage(MEMORY).free > 4e9 else None

    def __enter__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="postgres-", dir=self._parent))
        if self._user:
            shutil.chown(self.folder, self._user)
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self._run("initdb", "--username=famulus", "--auth=trust", "--encoding=UTF8", "--locale=C.UTF-8", "--no-sync")
        self.start()
        return self

    def __exit__(self, *_):
        self.crash()
        shutil.rmtree(self.folder)

    def start(self):
        options = f"-p {self.port} -c listen_addresses=127.0.0.1 -k {self.folder} {self._options}"
        self._run("pg_ctl", "start", "--wait", "--log", self.folder / "log", "--options", options)

    def crash(self):
        self._run("pg_ctl", "stop", "--mode=immediate")

    def new_database(self):
        server, name = f"postgresql://famulus@127.0.0.1:{self.port}", f"home{next(self._names)}"
        with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return f"{server}/{name}"

    def _run(self, program, *arguments):
        command = [programs() / program, *arguments, "--pgdata", self.folder / "data"]
        subprocess.run(command, user=self._user, cwd=self.folder, env={}, stdout=subprocess.DEVNULL, check=True)

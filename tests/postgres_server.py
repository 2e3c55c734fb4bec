"""A PostgreSQL server of the tests' own, on localhost. Each xdist worker starts one."""

import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest

PASSWORD = "s3cret-pw"


def run_sql(url, *statements):
    """Run and commit each statement, and return the rows of the last."""
    from adbc_driver_postgresql import dbapi

    with dbapi.connect(url, autocommit=True) as connection, connection.cursor() as cursor:
        for statement in statements:
            cursor.execute(statement)
            rows = cursor.fetchall() if cursor.description else []
        return rows


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def _programs():
    found = shutil.which("initdb") or max(
        Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=""
    )
    if not found:
        pytest.skip("PostgreSQL is not installed")
    return Path(found).resolve().parent


@pytest.fixture(scope="session")
def postgres():
    """The URL of a fresh database with PostGIS, for a superuser whose password is `PASSWORD`."""
    pytest.importorskip("adbc_driver_postgresql")
    programs = _programs()
    # PostgreSQL refuses to run as root.
    user = "nobody" if os.name == "posix" and os.geteuid() == 0 else None
    port = free_port()
    with tempfile.TemporaryDirectory(prefix="geoconf-postgres-") as folder:

        def run(program, *arguments):
            command = [programs / program, "-D", "data", *arguments]
            subprocess.run(command, cwd=folder, user=user, check=True, stdout=subprocess.DEVNULL)

        Path(folder, "password").write_text(PASSWORD)
        if user:
            shutil.chown(folder, user)
            shutil.chown(Path(folder, "password"), user)
        login = ["-U", "tester", "--pwfile=password", "--auth=scram-sha-256"]
        run("initdb", *login, "--encoding=UTF8", "--no-locale", "--no-sync")
        settings = f"-h 127.0.0.1 -p {port} -c unix_socket_directories= -c fsync=off"
        run("pg_ctl", "start", "--wait", "-l", "log", "-o", settings)
        try:
            server = f"postgresql://tester:{PASSWORD}@127.0.0.1:{port}"
            postgis = "SELECT name FROM pg_available_extensions WHERE name = 'postgis'"
            if not run_sql(f"{server}/postgres", "CREATE DATABASE geo", postgis):
                pytest.skip("PostGIS is not installed")
            run_sql(f"{server}/geo", "CREATE EXTENSION postgis")
            yield f"{server}/geo"
        finally:
            run("pg_ctl", "stop", "--mode=immediate")

import pytest
from postgres_server import PASSWORD, free_port, run_sql

from geoconf import GeoconfError
from geoconf.paths import shown
from geoconf.reading.read import connected


def refusal(url, statement="SELECT 1"):
    with (
        pytest.raises(GeoconfError) as caught,
        connected(url) as connection,
        connection.cursor() as cursor,
    ):
        cursor.execute(statement)
    assert PASSWORD not in str(caught.value)
    return str(caught.value)


@pytest.mark.parametrize(
    ("url", "safe"),
    [
        ("postgresql://ann:a@b/c:d@host:5432/db", "postgresql://ann@host:5432/db"),
        ("postgresql://host:5432/db?password=a@b", "postgresql://host:5432/db"),
        ("postgres:///db?user=ann&sslpassword=a&password=b", "postgres:///db?user=ann"),
        ("postgresql://ann@host:5432/db", "postgresql://ann@host:5432/db"),
    ],
)
def test_a_shown_url_has_no_password(url, safe):
    assert shown(url) == safe


def test_each_failure_has_one_message(postgres):
    nowhere = f"postgresql://ann:{PASSWORD}@127.0.0.1:{free_port()}/db"
    assert "server is running" in refusal(nowhere)
    assert "authentication failed" in refusal(postgres.replace(PASSWORD, PASSWORD + "x"))
    assert "percent-encoded" in refusal(postgres.replace(PASSWORD, PASSWORD + "%zz"))
    assert "%40" in refusal(postgres.replace(PASSWORD, PASSWORD + "@127.0.0.1"))
    run_sql(
        postgres, f"CREATE ROLE guest LOGIN PASSWORD '{PASSWORD}'", "CREATE TABLE locked (a int)"
    )
    message = refusal(postgres.replace("tester", "guest"), "SELECT * FROM locked")
    assert ": permission denied for table locked. Ask" in message

"""Text in each encoding."""

from pathlib import Path

import pandas as pd
import pytest
from saved_rows import BODY, CLEAN, ROWS, assert_refused, assert_same

import geoconf


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
def test_encodings(encoding):
    Path("rows.csv").write_bytes(CLEAN.encode(encoding))
    assert_same("rows.csv")


def test_an_accent_far_into_the_file_and_a_named_encoding():
    for encoding, word, given in (("cp1252", "Straße €", "cp1252"), ("cp1251", "Улица", "cp1251")):
        text = pd.Series(["x" * 3000] * 149 + [word])
        ROWS.assign(address=text).to_csv("rows.csv", index=False, encoding=encoding)
        assert_same(geoconf.read("rows.csv", encoding=given), text)


def test_a_bad_byte_in_a_late_ragged_line_is_refused(cli):
    Path("rows.csv").write_bytes((CLEAN + BODY * 30).encode() + b"x,\xff\n")
    assert_refused(cli("audit", "rows.csv"), "not utf-8 text throughout")


PLACES = {
    "Polish": ("cp1250", "Gdańsk|ul. Długa|Wrocław|Częstochowa|Plac Wolności"),
    "Czech": ("cp1250", "České Budějovice|Náměstí Míru|Příčná|Žižkov"),
    "Russian": ("cp1251", "Казань|улица Ленина|Невский проспект"),
    "Greek": ("cp1253", "Αθήνα|Οδός Ερμού|Πάτρα"),
    "Turkish": ("cp1254", "İstanbul|Bağdat Caddesi|Şişli|Kadıköy"),
    "Japanese": ("cp932", "東京都千代田区|大阪市北区|さいたま市"),
    "Polish, ISO": ("iso8859_2", "Świdnica|Górny Śląsk|Elbląg|Plac Wolności"),
    "Russian, KOI8": ("koi8_r", "Казань|улица Ленина|Невский проспект"),
    "Russian, DOS": ("cp866", "Казань|улица Ленина|Невский проспект"),
    "French": ("cp1252", "Besançon|Châteauroux|Allée des Frères|Crèvecœur"),
    "German": ("cp1252", "München|Hauptstraße|Köln"),
    "only symbols": ("cp1252", "45.1234°|2.1234°"),
    "Italian": ("cp1252", "Via della Libertà|Località San Niccolò|Cefalù"),
}


def save_places(names, encoding):
    lines = [f"{name},45.1234,2.1234\n" for name in names]
    Path("rows.csv").write_bytes("".join(["address,lat,lon\n", *lines]).encode(encoding))


@pytest.mark.parametrize("language", PLACES)
def test_text_is_read_rightly_or_its_encoding_is_asked_for(language):
    encoding, places = PLACES[language]
    names = places.split("|") * 5
    save_places(names, encoding)
    try:
        rows = geoconf.read("rows.csv")
    except geoconf.GeoconfError as error:
        assert "--encoding" in str(error)
        assert language not in ("French", "German", "Russian", "Japanese")
        rows = geoconf.read("rows.csv", encoding=encoding)
    assert rows.whole.rows["label"].to_list() == names


@pytest.mark.parametrize(
    "encodings", [("cp1251", "cp1251"), ("cp1251", "utf-8"), ("utf-8", "cp1251")]
)
def test_a_named_encoding_serves_each_file_that_is_not_utf8(encodings):
    Path("rows.csv").write_text("id,lat,lon\nя1,45.1,2.1\n", encodings[0])
    Path("truth.csv").write_text("id,lat,lon\nя1,45.2,2.1\n", encodings[1])
    rows = geoconf.read("rows.csv", truth="truth.csv", encoding="cp1251").whole.rows
    assert rows.select("id", "true_lat").rows() == [("я1", 45.2)]


@pytest.mark.parametrize("at", [0, 75, 150])
def test_a_stray_byte_does_not_garble_utf8(at):
    lines = [b"address,lat,lon\n"] + ["Église,45.1,2.1\n".encode()] * 150
    lines.insert(at + 1, b"Caf\xe9,45.1,2.1\n")
    Path("rows.csv").write_bytes(b"".join(lines))
    with pytest.raises(geoconf.GeoconfError, match="not utf-8 text throughout"):
        geoconf.read("rows.csv")


def test_an_encoding_in_doubt_is_asked_for():
    save_places(["Plzeň"] * 40, "cp1250")
    with pytest.raises(geoconf.GeoconfError, match="--encoding"):
        geoconf.read("rows.csv")
    assert geoconf.read("rows.csv", encoding="cp1250").whole.rows["label"][0] == "Plzeň"

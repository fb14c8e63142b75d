import sqlite3

import pytest

from crucible_core.errors import WorkspaceError
from crucible_core.store.chain import first_break

COLUMNS = ["stream", "seq", "kind", "version", "decision", "observed", "prev", "hash"]
ODD_VALUES = ["NULL", "-7", "1.5", "9e999", "'text'", "x'ff00'", "CAST(x'c328' AS TEXT)"]


@pytest.fixture
def unguarded(store, outsider, drafts):
    """Three events in a table with no triggers, no column types and no constraints."""
    store.append("run", drafts(3))
    outsider.executescript(
        f"""
        ALTER TABLE events RENAME TO guarded;
        CREATE TABLE events (id, {", ".join(COLUMNS)});
        INSERT INTO events SELECT * FROM guarded;
        """
    )
    return outsider


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE events SET kind = 'other'",
        "DELETE FROM events",
        "INSERT OR REPLACE INTO events VALUES (1, 'other', 9, 'k', 1, '{}', '{}', '', '')",
        "INSERT OR REPLACE INTO events VALUES (NULL, 'run', 1, 'k', 1, '{}', '{}', '', '')",
        "UPDATE blobs SET content = x'00'",
        "DELETE FROM blobs",
        "INSERT OR REPLACE INTO blobs VALUES (1, 'other', 0, x'00')",
        "INSERT OR REPLACE INTO blobs SELECT NULL, sha256, part, x'00' FROM blobs",
    ],
)
def test_another_program_cannot_change_history_by_accident(store, outsider, drafts, statement):
    store.append("run", drafts(1))
    store.put_blob(b"abc")
    with pytest.raises(sqlite3.IntegrityError, match="append-only"):
        outsider.execute(statement)


@pytest.mark.parametrize("column", COLUMNS)
def test_any_value_in_any_column_is_a_break_and_never_a_crash(store, unguarded, column):
    for value in [f"CAST({column} AS BLOB)", *ODD_VALUES]:
        unguarded.execute(f"UPDATE events SET {column} = {value} WHERE id = 1")
        assert first_break(store.read("run")).seq == 1, value
        for stream in store.streams():
            store.head(stream)
            assert all(event.line for event in store.read(stream))
            assert all(event.seq > 1 for event in store.read(stream, after=1))


def test_a_forged_event_before_the_first_comes_to_light(store, unguarded):
    unguarded.execute("INSERT INTO events VALUES (9, 'run', 0, 'k', 1, '{}', '{}', '', '')")
    assert first_break(store.read("run")).seq == 1


def test_a_doubled_event_is_seen_wherever_a_page_ends(store, unguarded, drafts):
    store.append("run", drafts(253))
    unguarded.execute("INSERT INTO events SELECT * FROM events WHERE seq = 256")
    assert first_break(store.read("run")).seq == 257


def test_nothing_is_chained_to_an_altered_event(store, unguarded, drafts):
    unguarded.execute("UPDATE events SET decision = '{}' WHERE seq = 3")
    with pytest.raises(WorkspaceError, match="altered at the end of stream 'run'"):
        store.append("run", drafts(1))


def test_an_altered_blob_comes_back_as_it_is_stored(store, outsider):
    name = store.put_blob(b"abc")
    outsider.executescript("DROP TRIGGER blobs_no_update; UPDATE blobs SET content = 42")
    assert store.blob(name) == b"42"


def test_a_dropped_table_is_reported_as_damage(store, outsider):
    outsider.execute("DROP TABLE events")
    with pytest.raises(WorkspaceError, match="damaged"):
        store.streams()

"""The tables of the workspace's two databases. Format 3 changes only the ledger's, in `v3.ledger`."""

REVISIONS = """
CREATE TABLE IF NOT EXISTS revisions (
    project TEXT NOT NULL REFERENCES projects ON DELETE CASCADE, number INTEGER NOT NULL,
    at TEXT NOT NULL, user TEXT, label TEXT NOT NULL, settings TEXT NOT NULL, data TEXT,
    undone INTEGER NOT NULL, PRIMARY KEY (project, number))
"""
# How many entries each ledger has had, and how its file and its copy's were last left.
LEDGERS = """
CREATE TABLE IF NOT EXISTS ledgers (
    project TEXT PRIMARY KEY REFERENCES projects ON DELETE CASCADE, entries INTEGER NOT NULL,
    stamp TEXT NOT NULL, copy_stamp TEXT NOT NULL)
"""
MANUSCRIPTS = """
CREATE TABLE IF NOT EXISTS manuscripts (
    project TEXT PRIMARY KEY REFERENCES projects ON DELETE CASCADE, content TEXT NOT NULL)
"""
CATALOGUE = f"""
CREATE TABLE IF NOT EXISTS projects (
    id TEXT PRIMARY KEY, name TEXT NOT NULL, owner TEXT, updated TEXT NOT NULL,
    settings TEXT NOT NULL, data TEXT, current INTEGER, mapping TEXT NOT NULL DEFAULT '{{}}');
CREATE TABLE IF NOT EXISTS uploads (
    project TEXT NOT NULL REFERENCES projects ON DELETE CASCADE, digest TEXT NOT NULL,
    name TEXT NOT NULL, simulated INTEGER NOT NULL, PRIMARY KEY (project, digest));
CREATE TABLE IF NOT EXISTS versions (
    project TEXT NOT NULL REFERENCES projects ON DELETE CASCADE, number INTEGER NOT NULL,
    key TEXT NOT NULL, label TEXT NOT NULL, created TEXT NOT NULL,
    model TEXT NOT NULL, data TEXT, held_out TEXT, recalibrated_on TEXT,
    family TEXT NOT NULL, question TEXT NOT NULL, PRIMARY KEY (project, number));
CREATE TABLE IF NOT EXISTS runs (
    id INTEGER PRIMARY KEY AUTOINCREMENT, project TEXT NOT NULL REFERENCES projects ON DELETE CASCADE,
    user TEXT, label TEXT NOT NULL, settings TEXT NOT NULL, data TEXT NOT NULL, state TEXT NOT NULL,
    progress REAL NOT NULL, message TEXT NOT NULL, pid INTEGER NOT NULL, born REAL NOT NULL);
CREATE TABLE IF NOT EXISTS shares (
    project TEXT NOT NULL REFERENCES projects ON DELETE CASCADE, user TEXT NOT NULL,
    PRIMARY KEY (project, user));
CREATE TABLE IF NOT EXISTS audit (at TEXT NOT NULL, user TEXT, project TEXT NOT NULL, action TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS doomed (project TEXT PRIMARY KEY, due TEXT NOT NULL);
{REVISIONS};
{MANUSCRIPTS};
{LEDGERS}
"""
ENTRIES = ("records", "outcomes", "changes")  # the ledger's tables that are never changed
LEDGER = [
    """CREATE TABLE IF NOT EXISTS records (
    patient TEXT NOT NULL, at TEXT NOT NULL, seen TEXT NOT NULL, model TEXT NOT NULL,
    inputs TEXT NOT NULL, risk REAL, decision TEXT NOT NULL, reason TEXT NOT NULL,
    notes TEXT NOT NULL, exact_id INTEGER NOT NULL, assumed TEXT NOT NULL)""",
    """CREATE TABLE IF NOT EXISTS outcomes (
    patient TEXT NOT NULL, at TEXT NOT NULL, event INTEGER NOT NULL, time REAL, model TEXT NOT NULL)""",
    """CREATE TABLE IF NOT EXISTS changes (
    at TEXT NOT NULL, since TEXT NOT NULL, family TEXT NOT NULL, version INTEGER NOT NULL,
    kind TEXT NOT NULL, cause TEXT NOT NULL, trust REAL NOT NULL, target REAL NOT NULL,
    user TEXT, reason TEXT NOT NULL)""",
    "CREATE TABLE IF NOT EXISTS seal (project TEXT NOT NULL, checksum TEXT NOT NULL)",
    "CREATE TABLE IF NOT EXISTS worked_out (name TEXT PRIMARY KEY, value TEXT NOT NULL)",
    "CREATE INDEX IF NOT EXISTS records_by_patient ON records (patient)",
    "CREATE INDEX IF NOT EXISTS records_by_model ON records (model)",
    "CREATE INDEX IF NOT EXISTS outcomes_by_patient ON outcomes (patient)",
    *(
        f"CREATE TRIGGER IF NOT EXISTS no_{verb}_{table} BEFORE {verb} ON {table} "
        "BEGIN SELECT RAISE(ABORT, 'the ledger is append-only'); END"
        for table in ENTRIES
        for verb in ("update", "delete")
    ),
]

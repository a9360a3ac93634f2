"""Moving a model or a project to another workspace, as one file. A project's holds the patients."""

from dataclasses import asdict, replace

from riskcore.formats.export import export_from_bytes, export_to_bytes
from riskcore.formats.mapping import mapping_to_json
from riskcore.formats.settings import settings_to_json
from riskcore.formats.writing import fetch
from riskcore.monitoring.ledger import COLUMNS, open_ledger
from riskcore.monitoring.pause_lookup import Place, look_up_pause
from riskcore.monitoring.pauses import impose_pause
from riskcore.study.manuscript import Manuscript
from riskcore.study.study import Study
from riskcore.study.updating.staleness import as_asked
from riskcore.workspace.project import Project
from riskcore.workspace.versions import Version
from riskcore.workspace.workspace import Workspace


def exported_uploads(project: Project) -> list[tuple[str, str, bool]]:
    """The digest, name and origin of the present file, and of each that a version was trained on."""
    needed = {project.info().data, *(version.data for version in project.versions())}
    with project.open() as database:
        query = "SELECT digest, name, simulated FROM uploads WHERE project = ?"
        return [tuple(row) for row in database.execute(query, (project.id,)) if row[0] in needed]


def export_project(project: Project) -> bytes:
    """Writes the project as one zip, with its patients and its ledger."""
    info = project.info()
    with open_ledger(project) as ledger:
        entries = {table: ledger.rows(table) for table in COLUMNS}
    listing = {
        "name": info.name,
        "settings": info.settings,
        "mapping": info.mapping,
        "manuscript": project.manuscript(),
        "data": info.data,
        "current": info.current,
        "uploads": exported_uploads(project),
        "versions": list(map(asdict, project.versions())),
    }
    return export_to_bytes(listing | entries, lambda digest: fetch(project.path(digest)))


def import_project(workspace: Workspace, data: bytes) -> Project:
    """Makes a new project of an export, of any format."""
    listing, files = export_from_bytes(data)
    settings = settings_to_json(listing["settings"])
    with workspace.creating(listing["name"]) as project:
        with project.open(write=True) as database:
            for content in files:
                project.store(content)
            mapping = mapping_to_json(listing["mapping"])
            values = (settings, mapping, listing["data"], listing["current"], project.id)
            query = (
                "UPDATE projects SET settings = ?, mapping = ?, data = ?, current = ? WHERE id = ?"
            )
            database.execute(query, values)
            uploads = [(project.id, *upload) for upload in listing["uploads"]]
            database.executemany("INSERT OR REPLACE INTO uploads VALUES (?, ?, ?, ?)", uploads)
            for version in listing["versions"]:
                project.versions_in(database).enter(Version(**version))
            project.catalogue.record(database, project.id, "imported the project")
        project.revise(lambda _: listing.get("manuscript", Manuscript()))
        with open_ledger(project, write=True) as ledger:
            ledger.append_rows("records", listing["records"])
            ledger.append_rows("outcomes", listing["outcomes"])
            ledger.append_rows("changes", listing["changes"])
    return project


def open_model(workspace: Workspace, name: str, study: Study) -> Project:
    """Makes a project of a model file. It is paused if the file is, or the same model in another project."""
    pause = look_up_pause(study.predictor, workspace.catalogue).pause
    with workspace.creating(name, as_asked(study)) as project:
        project.add_version(study, "opened from a model file")
        project.revise(lambda _: study.manuscript)
        if pause:
            impose_pause(project, study, pause)
    return project


def with_present_pause(study: Study, place: Place) -> Study:
    """The study as it goes into a model file, which takes along any pause that it is in."""
    return replace(study, pause=look_up_pause(study.predictor, place).pause)

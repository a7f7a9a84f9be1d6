"""changedetection.io's backup."""

from monitor.importers.changedetection.backup import Backup
from monitor.importers.changedetection.datastore import read_datastore
from monitor.importers.changedetection.watches import WatchReader
from monitor.importers.draft import Imported

SOURCE = "changedetection.io"


def import_changedetection(backup: Backup, *, ignore_noise: bool) -> Imported:
    datastore = read_datastore(backup)
    imported = Imported(SOURCE, group="changedetection")
    reader = WatchReader(datastore, backup, imported, ignore_noise=ignore_noise)
    imported.jobs = [reader.draft(uuid, written) for uuid, written in datastore.watches.items()]
    return imported

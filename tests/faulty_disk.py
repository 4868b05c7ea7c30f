"""A disk that a test can fill, break or make read-only."""

import apsw


class Disk(apsw.VFS):
    """The real disk, until it is told to fail."""

    def __init__(self):
        super().__init__("faulty", "", makedefault=True)
        self.fault = None
        self.writes_left = 0
        self.is_read_only = False
        self.unsynced = set()

    def xOpen(self, name, flags):
        if self.is_read_only and flags[0] & apsw.SQLITE_OPEN_MAIN_DB:
            flags[0] = flags[0] & ~apsw.SQLITE_OPEN_READWRITE | apsw.SQLITE_OPEN_READONLY
        return File(self, name, flags)


class File(apsw.VFSFile):
    def __init__(self, disk, name, flags):
        super().__init__("unix", name, flags)
        self.disk = disk

    def xWrite(self, data, offset):
        self.disk.writes_left -= 1
        if self.disk.fault and self.disk.writes_left < 0:
            raise self.disk.fault
        self.disk.unsynced.add(self)
        super().xWrite(data, offset)

    def xLock(self, level):
        if self.disk.is_read_only and level > apsw.SQLITE_LOCK_SHARED:
            raise apsw.BusyError  # SQLite passes over the real error, but apsw would raise it
        super().xLock(level)

    def xSync(self, flags):
        super().xSync(flags)
        self.disk.unsynced.discard(self)

"""caseless-disk.py FOLDER MOUNT: shows FOLDER as a disk that keeps the case of names and ignores it, as APFS does."""
import os
import sys

from fusepy import FUSE, Operations

ROOT, MOUNT = sys.argv[1:]
STAT = ("st_mode", "st_ino", "st_nlink", "st_uid", "st_gid", "st_size", "st_atime", "st_mtime", "st_ctime")


def real(path):
    found = ROOT
    for name in filter(None, path.split("/")):
        listed = os.listdir(found) if os.path.isdir(found) and not os.path.lexists(f"{found}/{name}") else []
        found += "/" + next((each for each in listed if each.lower() == name.lower()), name)
    return found


def passed_on(call):
    return staticmethod(lambda path, *rest: call(real(path), *rest))


class Disk(Operations):
    chmod, mkdir, open, readlink, rmdir, unlink, utimens = map(
        passed_on, (os.chmod, os.mkdir, os.open, os.readlink, os.rmdir, os.unlink, os.utime)
    )
    create = passed_on(lambda path, mode: os.open(path, os.O_RDWR | os.O_CREAT, mode))
    getattr = passed_on(lambda path, fd=None: {key: getattr(os.lstat(path), key) for key in STAT})
    readdir = passed_on(lambda path, fd: [".", "..", *os.listdir(path)])
    truncate = passed_on(lambda path, length, fd=None: os.truncate(path, length))
    symlink = passed_on(lambda path, target: os.symlink(target, path))
    chown = passed_on(os.lchown)
    link = passed_on(lambda path, target: os.link(real(target), path))

    def read(self, path, size, offset, fd):
        return os.pread(fd, size, offset)

    def write(self, path, data, offset, fd):
        return os.pwrite(fd, data, offset)

    def release(self, path, fd):
        os.close(fd)

    def rename(self, old, new):
        spelled = f"{real(os.path.dirname(new))}/{os.path.basename(new)}"
        os.rename(real(old), spelled if real(old) == real(new) else real(new))


# The kernel must not remember a name, since it has other spellings.
FUSE(Disk(), MOUNT, nothreads=True, entry_timeout=0, attr_timeout=0, negative_timeout=0)

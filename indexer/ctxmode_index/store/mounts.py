"""Tells a local disk from a network file system."""

import os
from functools import cache
from pathlib import Path

# With the folders that a virtual machine or a container shares with its host.
_NETWORK_TYPES = frozenset(
    """9p afpfs afs beegfs ceph cifs drvfs fakeowner gfs2 glusterfs gpfs lustre macfuse nfs nfs4
    ocfs2 osxfuse panfs prl_fs smb3 smbfs vboxsf virtiofs webdav wekafs""".split()  # noqa: SIM905
)


@cache
def is_on_network(folder: Path) -> bool:
    """Whether the folder is on a file system whose files cannot serve as shared memory."""
    import psutil  # a command that opens no store does without it

    real = Path(os.path.realpath(folder))
    if real.drive.startswith("\\\\"):  # Windows resolves a mapped drive to its share
        return True
    mounts = {Path(each.mountpoint): each.fstype for each in psutil.disk_partitions(all=True)}
    kind = next((mounts[each] for each in (real, *real.parents) if each in mounts), "")
    return kind in _NETWORK_TYPES or kind.partition(".")[0] == "fuse"

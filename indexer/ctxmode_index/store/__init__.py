"""What outlives a process: the content-addressed cache, segment files and change times."""

from ctxmode_index.store.blob_cache import BlobCache
from ctxmode_index.store.change_times import ChangeTimes
from ctxmode_index.store.database import Database, UnwritableStoreError
from ctxmode_index.store.version import index_version

__all__ = ["BlobCache", "ChangeTimes", "Database", "UnwritableStoreError", "index_version"]

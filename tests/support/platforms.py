"""What some tests need of the machine."""

import shutil
import subprocess
import sys

import pytest

needs_posix = pytest.mark.skipif(sys.platform == "win32", reason="needs links, pipes or sh")
needs_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs inotify or /proc")


def confined(script=":"):
    """A wrapper that runs the script, and then its command, with mounts and limits of its own."""
    wrapper = ["unshare", "--map-root-user", "--mount", "sh", "-ec", f'{script}; exec "$@"', "sh"]
    if not shutil.which("unshare") or subprocess.run([*wrapper, "true"]).returncode:
        pytest.skip("needs Linux's user namespaces")
    return wrapper


def unprivileged():
    """A wrapper under which permissions hold even for root."""
    confined()
    return ["unshare", "--user"]

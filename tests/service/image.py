"""The real Dockerfile, built by buildah on a stand-in for its base image, so that no registry is needed.

The stand-in is this machine's Python and a few of its programs. A full build installs every dependency;
having no compiler, it takes gensim from the folder of wheels that PEAKMATCH_TEST_WHEELS names.
A quick one borrows them from the tests' environment, and builds and installs only peakmatch's wheel.
"""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from contextlib import contextmanager
from pathlib import Path

PROGRAMS = ["sh", "chown", "find", "grep", "install", "sort", "useradd", "xargs"]
LIBRARIES = r"lib(?:stdc\+\+|gcc_s|pthread|dl|rt|util|resolv|z)\.so\.\d+"
"""What the base image has, and wheels count on."""
FILES = ["/etc/login.defs", "/etc/ssl/certs/ca-certificates.crt", "/usr/share/python-wheels"]
BORROWED = "/borrowed"


def output(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def fill_stand_in(root, python):
    """Everything keeps the path that it has here."""
    asked = "import sys, sysconfig; print(sys._base_executable); print(sysconfig.get_path('stdlib'))"
    python, stdlib = (Path(line).resolve() for line in output(python, "-c", asked).splitlines())
    programs = {name: shutil.which(name, path=f"{os.defpath}:/usr/sbin") for name in PROGRAMS}
    linked = output("ldd", python, *programs.values(), *stdlib.glob("lib-dynload/*.so"))
    libraries = re.findall(r"(/\S+) \(0x", linked)
    libraries += re.findall(rf"=> (\S+/{LIBRARIES})$", output("/sbin/ldconfig", "-p"), re.MULTILINE)
    unwanted = shutil.ignore_patterns("site-packages", "test", "*.a", "*.opt-?.pyc")
    for path in filter(Path.exists, map(Path, {python, stdlib, *libraries, *FILES})):
        copy = root / path.relative_to("/")
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copytree(path, copy, ignore=unwanted, dirs_exist_ok=True) if path.is_dir() else shutil.copy(
            path, copy
        )
    for folder in ("bin", "home", "tmp"):
        (root / folder).mkdir(exist_ok=True)
    (root / "tmp").chmod(0o1777)
    for name, path in programs.items():
        shutil.copy(path, root / "bin" / name)
    (root / "bin/python").symlink_to(python)
    (root / "etc/passwd").write_text("root:x:0:0::/root:/bin/sh\n")
    (root / "etc/group").write_text("root:x:0:\n")


@contextmanager
def built(source, *, quick):
    """Yields `container`: `container(variables)(command)` is the command that runs inside the image."""
    base, slim = re.findall(r"^FROM (\S+)", (source / "Dockerfile").read_text(), re.MULTILINE)
    python = sys.executable if quick else shutil.which(re.sub(r":([\d.]+).*", r"\1", base))
    variables = {name: os.environ[name] for name in ("PIP_CERT", "PIP_INDEX_URL") if name in os.environ}
    options = ["--isolation", "chroot"]
    if not quick:
        variables["PIP_FIND_LINKS"] = BORROWED
        options += ["--volume", f"{os.environ['PEAKMATCH_TEST_WHEELS']}:{BORROWED}:ro"]
    if quick:  # pip reads the last of these backwards
        variables = {
            "PYTHONPATH": BORROWED,
            "PIP_NO_INDEX": "1",
            "PIP_NO_DEPS": "1",
            "PIP_NO_BUILD_ISOLATION": "0",
        }
        options += ["--volume", f"{sysconfig.get_path('purelib')}:{BORROWED}:ro"]
    with tempfile.TemporaryDirectory() as folder:
        buildah = [
            "buildah",
            "--storage-driver",
            "vfs",
            "--root",
            f"{folder}/root",
            "--runroot",
            f"{folder}/run",
        ]
        stand_in = output(*buildah, "from", "scratch").strip()
        fill_stand_in(Path(output(*buildah, "mount", stand_in).strip()), python)
        output(*buildah, "config", *assignments({"PATH": "/bin", **variables}), stand_in)
        output(*buildah, "commit", "--quiet", "--rm", stand_in, f"localhost/{base}")
        output(*buildah, "tag", f"localhost/{base}", f"localhost/{slim}")
        subprocess.run(
            [*buildah, "build", "--pull-never", *options, "--tag", "peakmatch", source], check=True
        )
        name = output(*buildah, "from", "--pull-never", "peakmatch").strip()
        yield (
            lambda given: (
                lambda command: [*buildah, "run", *options, *assignments(given), name, "--", *command]
            )
        )


def assignments(variables):
    return [f"--env={name}={value}" for name, value in variables.items()]

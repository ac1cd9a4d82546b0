"""Builds the extension together with the client library's sources."""
import re
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.sdist import sdist

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent


def files(pattern: str) -> list[str]:
    folders = HERE, ROOT / "include", ROOT / "libclient", ROOT / "shm"
    return sorted(str(path) for folder in folders for path in folder.glob(pattern))


class NoSdist(sdist):
    def run(self) -> None:
        raise SystemExit("an sdist would lack the client library; build a wheel instead")


wrapped = re.findall(r"^WRAPPED\((\w+)\);", (HERE / "waits.c").read_text(), re.MULTILINE)
core = Extension(
    "lanebus._core",
    sources=files("*.c"),
    depends=files("*.h"),
    include_dirs=[str(ROOT), str(ROOT / "include")],
    define_macros=[("_GNU_SOURCE", "1")],
    # Link-time optimisation would bypass --wrap.
    extra_compile_args=["-std=gnu11", "-fvisibility=hidden", "-fno-plt", "-fno-lto",
                        "-fno-semantic-interposition", "-fno-tree-slp-vectorize",
                        "-ffunction-sections"],
    extra_link_args=[f"-Wl,--version-script={HERE / 'core.map'},--gc-sections",
                     *(f"-Wl,--wrap={name}" for name in wrapped)],
    py_limited_api=True,
)

setup(
    version=re.findall(r'LANEBUS_VERSION "(.*)"', (ROOT / "include/lanebus.h").read_text())[0],
    ext_modules=[core],
    cmdclass={"sdist": NoSdist},
    options={"bdist_wheel": {"py_limited_api": "cp311"}},
)

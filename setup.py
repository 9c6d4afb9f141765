"""Adds to the build the start-up files that make plain `lm_eval` see this pack."""

from pathlib import Path

from setuptools import setup
from setuptools.command.build_py import build_py

# Python runs the hook in every process, so it must not fail even if the package is missing, as
# after moving an editable checkout. It therefore lives in a module outside the package.
STARTUP_MODULE = """\
def import_autoload():
    try:
        import benczechmark.autoload
    except ImportError:
        pass
"""
# Python 3.15 calls the entry point in the .start file and then ignores the import line in the
# .pth file of the same name (PEP 829). Earlier versions read only the .pth file.
STARTUP_FILES = {
    "_benczechmark_startup.py": STARTUP_MODULE,
    "benczechmark.pth": "import _benczechmark_startup; _benczechmark_startup.import_autoload()\n",
    "benczechmark.start": "_benczechmark_startup:import_autoload\n",
}


class BuildWithStartUp(build_py):
    def run(self) -> None:
        super().run()
        install = self.get_finalized_command("install")
        output_directory = Path(install.install_lib if self.editable_mode else self.build_lib)
        output_directory.mkdir(parents=True, exist_ok=True)
        for file_name, content in STARTUP_FILES.items():
            (output_directory / file_name).write_text(content, encoding="ascii")

    def find_package_modules(self, package: str, package_dir: str) -> list[tuple[str, str, str]]:
        modules = super().find_package_modules(package, package_dir)
        return [module for module in modules if module[:2] != ("benczechmark", "setup")]


setup(cmdclass={"build_py": BuildWithStartUp})

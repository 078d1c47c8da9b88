"""A real `kairos serve` for tests."""

import re

import kairos_lab
from kairos_lab import ApiError

__all__ = ["ApiError", "Kairos"]

# A machine that is slow, nearly full or setting its clock causes these, whatever a test does.
_OF_THE_MACHINE = ("The store does not answer", "MiB are free for the state", "clock jumped")


class Kairos(kairos_lab.Kairos):
    @property
    def complaints(self):
        """The log's warnings and errors that Kairos or the test is to blame for."""
        lines = re.findall(r".*(?:WARNING|ERROR|Traceback).*", self.log)
        return [line for line in lines if not any(words in line for words in _OF_THE_MACHINE)]

    def __exit__(self, *error):
        super().__exit__(*error)
        print(self.log)  # pytest shows this if the test fails.

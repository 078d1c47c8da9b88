"""A real `kairos serve` for tests."""

import kairos_lab
from kairos_lab import ApiError

__all__ = ["ApiError", "Kairos"]


class Kairos(kairos_lab.Kairos):
    def __exit__(self, *error):
        super().__exit__(*error)
        print(self.log)  # pytest shows this if the test fails.

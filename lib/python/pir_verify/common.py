"""The types and errors that the modules share."""

from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]
Feed = dict[str, Array]
Json = dict[str, Any]


class VerifyError(Exception):
    """The reason why a model did not pass. `report_status` is the value of `status` in the report."""

    report_status: str


class BadInputError(VerifyError):
    """A file or an option can't be used. The message says what to do."""

    report_status = "bad input"


class MismatchError(VerifyError):
    """The converted model is invalid, fails or warns at run time, or its outputs differ from Paddle's."""

    report_status = "mismatch"


class PaddleError(VerifyError):
    """Paddle can't run the original model, so there are no expected outputs."""

    report_status = "Paddle itself failed"


class ConversionError(VerifyError):
    """The converter produced no model. `status` is its exit status."""

    report_status = "not converted"

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message, status)
        self.message = message
        self.status = status

    def __str__(self) -> str:
        return self.message

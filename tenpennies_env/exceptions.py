"""How the package refuses what it is given. Any other exception is a slip in someone's code."""


class RefusalError(Exception):
    """Its message is written for the user, who needs no traceback."""


class BadValueError(RefusalError, ValueError):
    pass


class BadTypeError(RefusalError, TypeError):
    pass


class MissingPackageError(RefusalError, ModuleNotFoundError):
    pass

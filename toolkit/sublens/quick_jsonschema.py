"""Imported before Altair or JupyterLab, this makes them start over a second sooner.

Both import jsonschema, which imports a checker of IRIs that comes with Jupyter and compiles its grammars at once.
Neither needs it, so jsonschema gets a stand-in that imports the real one when it is first used.
"""

import sys
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType

_CHECKER = "rfc3987_syntax"

if _CHECKER not in sys.modules and find_spec(_CHECKER):
    stand_in = sys.modules[_CHECKER] = ModuleType(_CHECKER)
    vars(stand_in)["is_valid_syntax"] = lambda *arguments: import_module(_CHECKER).is_valid_syntax(*arguments)
    try:
        import_module("jsonschema")
    finally:
        del sys.modules[_CHECKER]

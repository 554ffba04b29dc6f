"""catgen schema"""

import json


def schema() -> None:
    """Print the JSON Schema of a spec, with which an editor completes and checks it."""
    from catgen.spec import json_schema

    print(json.dumps(json_schema(), indent=2))

"""Pages from templates. Every value is escaped unless a template marks it as safe."""

from pathlib import Path
from typing import Any

import jinja2


def render(template: str, path: Path, **values: Any) -> Path:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("tourney.reporting"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
    path.write_text(environment.get_template(template).render(values), encoding="utf-8")
    return path

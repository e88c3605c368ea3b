"""The dashboard and the API reference. Their scripts come from installed packages, not a CDN."""

from importlib.util import find_spec
from pathlib import Path

from fastapi import FastAPI, Response
from fastapi.openapi.docs import get_swagger_ui_html
from fastapi.staticfiles import StaticFiles


def add_pages(app: FastAPI) -> None:
    app.mount("/vendor/swagger", StaticFiles(directory=_folder_of("swagger_ui") / "static"))

    @app.get("/docs", include_in_schema=False)
    async def reference() -> Response:
        return get_swagger_ui_html(
            openapi_url="/openapi.json",
            title="Genepool API",
            swagger_js_url="/vendor/swagger/swagger-ui-bundle.js",
            swagger_css_url="/vendor/swagger/swagger-ui.css",
            swagger_favicon_url="data:,",
            swagger_ui_parameters={"validatorUrl": None},
        )


def _folder_of(package: str) -> Path:
    """Find a package without the cost of importing it."""
    spec = find_spec(package)
    assert spec is not None and spec.origin is not None
    return Path(spec.origin).parent

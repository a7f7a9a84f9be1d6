"""Everything under /api/v1."""

from fastapi import FastAPI


def install_api(app: FastAPI) -> None:
    pass

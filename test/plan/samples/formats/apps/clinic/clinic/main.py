import os

from fastapi import FastAPI
from fastapi.responses import JSONResponse

from clinic.api import wards
from clinic.api.staff import router as staff_router
from clinic.config import VERSION, settings
from clinic.legacy import legacy_app
from clinic.telemetry import report


def create_app():
    app = FastAPI()
    app.include_router(staff_router, prefix=f"{settings.API_ROOT}/{VERSION}")
    app.include_router(wards.make_router(), prefix=settings.API_ROOT + "/wards")
    app.mount("/old", legacy_app)

    @app.get("/health")
    def health():
        return JSONResponse({}, status_code=503)

    if os.getenv("LOG"):

        @app.middleware("http")
        async def catch(request, call_next):
            try:
                return await call_next(request)
            except Exception:
                report(request.method, request.url.path)
                return JSONResponse({}, status_code=500)

    return app


app = create_app()

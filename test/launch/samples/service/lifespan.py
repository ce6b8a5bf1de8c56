from contextlib import asynccontextmanager

from fastapi import FastAPI


@asynccontextmanager
async def lifespan(_):
    attempts = 3
    raise TimeoutError(f"no database after {attempts} attempts")  # mark: crash
    yield


app = FastAPI(lifespan=lifespan)

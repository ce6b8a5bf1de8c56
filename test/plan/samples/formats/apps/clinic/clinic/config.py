class Settings:
    API_ROOT: str = "/api"


settings = Settings()
VERSION = "v2"

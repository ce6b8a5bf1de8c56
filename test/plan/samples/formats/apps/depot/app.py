import faulthandler
import os

from depot.parcels import parcels
from flask import Blueprint, Flask

faulthandler.enable()
app = Flask(__name__)
api = Blueprint("api", __name__, url_prefix="/unused")
api.register_blueprint(parcels)
app.register_blueprint(api, url_prefix="/v1")

if os.getenv("QUIET"):
    app.register_error_handler(LookupError, lambda error: ("sorry", 500))

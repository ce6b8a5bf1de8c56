from courses import api
from django.urls import include, path, re_path
from rest_framework.routers import SimpleRouter

router = SimpleRouter()
router.register(r"rooms", api.RoomViewSet, basename="room")

urlpatterns = [path("api/", include(router.urls))]
urlpatterns += [
    re_path(r"^(?P<term>spring|fall)/", include(("courses.urls", "courses"))),
]

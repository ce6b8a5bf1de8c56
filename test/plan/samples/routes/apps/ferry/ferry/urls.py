from django.urls import include, path, re_path
from rest_framework import routers
from rest_framework_nested.routers import NestedSimpleRouter

from crossings import views

api = routers.DefaultRouter()
api.register(r"vessels", views.VesselViewSet, basename="vessels")
api.register(prefix="ports", viewset=views.PortViewSet, basename="ports")
for name, view_set in [("fares", views.FareViewSet)]:
    api.register(name, view_set, basename=name)
aboard = NestedSimpleRouter(api, "vessels", lookup="vessel")
aboard.register("cabins", views.CabinViewSet, basename="cabins")


def public(route, view):
    return path("public/" + route, view)


urlpatterns = [
    path("api/v2/", include(api.urls)),
    path("api/v2/", include(aboard.urls)),
    public("timetable/", views.timetable),
    public("tides/<slug:day>/", views.tide_table),
    re_path(r"^(?!api/)(?P<rest>.*)$", views.front_end),
]

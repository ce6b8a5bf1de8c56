from django.urls import include, path, re_path
from django.views.decorators.csrf import csrf_exempt

from .views import CourseList, CourseView, grades

staff = [re_path(r"^grades/(?P<year>[0-9]{4})/$", csrf_exempt(grades))]
urlpatterns = [
    path("", CourseList.as_view()),
    path("staff/", include(staff)),
    path("<slug:code>/", CourseView.as_view()),
]

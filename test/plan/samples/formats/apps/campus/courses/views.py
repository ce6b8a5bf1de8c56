from django.http import JsonResponse
from django.views import View
from django.views.generic import ListView


class Editable(View):
    def put(self, request, term, code):
        return JsonResponse({"seats": int(code)})


class CourseView(Editable):
    def get(self, request, term, code):
        return JsonResponse({})


class CourseList(ListView):
    def get_queryset(self):
        return sorted([1, "a"])


def grades(request, term, year):
    return JsonResponse({"mean": sum([]) / 0})

from django.http import HttpResponse
from rest_framework import viewsets
from rest_framework.decorators import action
from rest_framework.response import Response

from core import mixins


class VesselViewSet(mixins.ExportMixin, mixins.Searchable[dict]):
    pass


class PortViewSet(mixins.Searchable[dict]):
    @action(detail=False)
    def recent(self, request, **kwargs):
        return Response(status=500)


class CabinViewSet(mixins.Root[dict]):
    @action(methods=["put"], detail=True)
    def clean(self, request, **kwargs):
        return Response(status=500)


class FareViewSet(viewsets.ModelViewSet):
    def get_object(self):
        raise LookupError

    def get_queryset(self):
        raise LookupError


def timetable(request):
    return HttpResponse(status=500)


def tide_table(request, day):
    return HttpResponse(status=500)


def front_end(request, **kwargs):
    return HttpResponse(status=500)

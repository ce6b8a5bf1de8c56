from typing import Generic, TypeVar

from rest_framework import viewsets
from rest_framework.decorators import action
from rest_framework.response import Response

Row = TypeVar("Row")
HISTORY = "change-log"


class ExportMixin:
    @action(detail=False, methods=["post"], url_path="bulk/export")
    def export(self, request, **kwargs):
        return Response(status=500)


class HistoryMixin:
    @action(detail=True, url_path=HISTORY)
    def history(self, request, **kwargs):
        return Response(status=500)

    @history.mapping.delete
    def clear_history(self, request, **kwargs):
        return Response(status=500)

    @action(detail=True, url_path=r"revisions/(?P<number>\d+)")
    def revision(self, request, **kwargs):
        return Response(status=500)


class Root(viewsets.ViewSet, Generic[Row]):
    def retrieve(self, request, **kwargs):
        return Response(status=500)

    @action(detail=False)
    def recent(self, request, **kwargs):
        return Response(status=500)


class Audited(HistoryMixin, Root[Row]):
    pass


class Owned(Audited[Row]):
    pass


class Searchable(Owned[Row]):
    def list(self, request, **kwargs):
        return Response(status=500)

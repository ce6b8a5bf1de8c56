from rest_framework import viewsets
from rest_framework.decorators import action


class RoomViewSet(viewsets.ViewSet):
    def list(self, request):
        return None

    def retrieve(self, request, pk):
        return {}[pk]

    @action(detail=True, methods=["post"], url_path="book-now")
    def book(self, request, pk):
        raise NotImplementedError

import pytest

from tests.support.service import Service


@pytest.fixture
def serve(warden):
    services = []

    def start(*arguments):
        services.append(Service(warden, *arguments))
        return services[-1]

    yield start
    for service in services:
        if service.process.alive:
            service.process.kill()

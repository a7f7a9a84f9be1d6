"""Events as HTTP POST requests."""

from typing import ClassVar

from pydantic import Field

from monitor.events import Event
from monitor.fields import Headers, HttpUrl
from monitor.notify import templates
from monitor.notify.channels import Channel, Surroundings
from monitor.notify.http import JSON, post, require_success


class Webhook(Channel):
    """POST the event as JSON, or whatever `template` makes of it."""

    address: ClassVar[tuple[str, ...]] = ("url",)
    url: HttpUrl
    headers: Headers = Field(default_factory=dict)
    template: templates.Template | None = None

    async def send(self, event: Event, surroundings: Surroundings) -> None:
        body, content_type = self._body(event)
        headers = {"Content-Type": content_type, "webhook-id": event.id, **self.headers}
        require_success(await post(self.url, body, headers, surroundings))

    def _body(self, event: Event) -> tuple[bytes, str]:
        if self.template is not None:
            as_json = templates.is_json(self.template)
            if (text := templates.render(self.template, event, as_json=as_json)) is not None:
                return text.encode(), JSON if as_json else "text/plain; charset=utf-8"
        return event.to_bytes(), JSON

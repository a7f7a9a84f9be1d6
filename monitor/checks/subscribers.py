"""Adding the deliveries of users who have subscribed to a job or to one of its tags."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from monitor.config.watch import Watch
from monitor.notify.channels import DeliveryError
from monitor.notify.routing import Audience, Outlet, resolve
from monitor.store.commit import Commit, NewEvent
from monitor.store.jobs import job_key
from monitor.store.subscriptions import Subscriptions

logger = logging.getLogger(__name__)


def with_subscribers(commit: Commit, watch: Watch, subscriptions: Subscriptions) -> Commit:
    """Reads the store. The deliveries commit with their event, as the job's own do."""
    outlets: dict[str, list[Outlet]] = defaultdict(list)
    for own in subscriptions.listeners(job_key(watch.group, watch.id), watch.job.tags):
        try:
            outlets[own.user].append(Outlet(own.definition, resolve(own.definition, trusted=False)))
        except DeliveryError as error:
            logger.warning("The channel %s of %s is left out: %s", own.name, own.user, error)
    audiences = [Audience(found, "", watch.job.timezone, user) for user, found in outlets.items()]
    return replace(commit, events=[_with_deliveries(new, audiences) for new in commit.events])


def _with_deliveries(new: NewEvent, audiences: Sequence[Audience]) -> NewEvent:
    at = new.deliveries[0].at  # the job always has one, if only to the terminal
    added = (delivery for audience in audiences for delivery in audience.deliveries(new.event, at))
    return replace(new, deliveries=[*new.deliveries, *added])

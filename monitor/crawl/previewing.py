"""Checks that store and send nothing, for showing what a job would watch."""

from collections.abc import Mapping
from dataclasses import replace

from monitor.checks.check import Check
from monitor.checks.order import Order
from monitor.checks.report import Report
from monitor.crawl.launch import run_order
from monitor.store import SCRATCH_STORE


def run_preview(order: Order, overrides: Mapping[str, object]) -> tuple[list[Check], Report]:
    checks: list[Check] = []
    order = replace(order, preview=True, on_finish=checks.append)
    return checks, run_order(order, {**overrides, "PAGEWARDEN_STORE": SCRATCH_STORE})
